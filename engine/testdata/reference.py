"""Writes the reference values for the engine's tests: transformers, float32, greedy.

Needs torch and transformers. Run as: python engine/testdata/reference.py
"""

import json
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MAX_NEW_TOKENS = 48
MODELS = {
    "smollm2-135m.json": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "smollm2-360m.json": "HuggingFaceTB/SmolLM2-360M-Instruct",
}


def chat(system: str | None, *turns: str) -> list[dict[str, str]]:
    """Returns a chat whose turns alternate between the user and the assistant."""
    head = [{"role": "system", "content": system}] if system else []
    return head + [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(turns)]


CHATS = [
    chat(None, "Why does bread rise in a warm kitchen?"),
    chat(None, "Tell a short story about a lighthouse that is afraid of the dark."),
    chat("You are a careful tutor. Show each step.", "What is 17 * 23 - 108?"),
    chat("Label the message as bug or feature. Reply with the label only.", "The app closes when I attach a photo."),
    chat(
        "You help plan trips, in a sentence or two.",
        "I have one free day in Lisbon.",
        "Ride the tram up to the castle, then walk down through the old town.",
        "And if it rains?",
    ),
    chat(None, "Translate into English: « Où est le café ? » – Grüße aus Köln, 你好，世界 🌍"),
    chat("You write Python.", "Finish this function:\n\ndef mean(xs):\n    if not xs:\n\t\treturn 0.0\n"),
    chat("Réponds en français, très brièvement.", "Quelle saison vient après l'été ?"),
]


@torch.inference_mode()
def write(path: Path, name: str) -> None:
    """Writes a JSON list, one case a line. A reply that ends includes its end token."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    lines = []
    for messages in CHATS:
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt", return_dict=True)
        out = model.generate(
            **prompt, max_new_tokens=MAX_NEW_TOKENS, do_sample=False, output_logits=True, return_dict_in_generate=True
        )
        prompt_ids = prompt["input_ids"][0].tolist()
        output_ids = out.sequences[0, len(prompt_ids) :].tolist()
        logprobs = [round(logits[0].log_softmax(-1)[i].item(), 5) for logits, i in zip(out.logits, output_ids)]
        case = {"messages": messages, "prompt_ids": prompt_ids, "output_ids": output_ids, "logprobs": logprobs}
        lines.append(json.dumps(case, ensure_ascii=False))
    path.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    for file, name in MODELS.items():
        write(Path(__file__).parent / file, name)
