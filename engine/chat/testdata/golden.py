"""Writes the ids that transformers gives SmolLM2's inputs: python golden.py > smollm2.jsonl

Made with transformers 5.19.0.
"""

import json
from typing import TypedDict

from transformers import AutoTokenizer


class Message(TypedDict):
    role: str
    content: str


TEXTS: list[str] = [
    "The kettle clicked off, and nobody got up.",
    "  two spaces lead, three trail   ",
    "\nA newline leads.",
    "\n\n\n1. Three newlines, then a digit",
    "She'll say it's HER'S, but they'd not've guessed.",
    "Use 17, 4 and 250 to make 1,017.50 or ½ of  2035.",
    "func half(n int) int {\n\tif n < 0 {\n\t\treturn 0\n\t}\r\n    return n / 2\n}\n",
    "雨が止んだので、散歩に出た。今天不下雨。비가 그쳤다.",
    "Done 👍🏽 with 👩‍👩‍👧 and 🇳🇿!",
    "cafe\u0301 and caf\u00e9, \u212b, नमस्ते, มือ",
    "no\u00a0break\u2028line\u3000wide\u200bnone\ufeff\ufdd00000060\u1680\u2000",
    "nul\x00 bell\x07 escape\x1b[0m delete\x7f",
    "lacking: a\x04b !\x06! \x13? (\x14\x16) '\x1ds \x06\n\n\x06.",
    "{{ 7 * 7 }} {% endfor %} {# note #} <|im_ <think>",
    "A first line that is long enough to be remembered apart from what follows it.\n\n"
    "And a second line that is just as long, and ends where the message does: <",
    "The ferry leaves at 6:40, the bus at 7.  " * 60,
]


def conversations(text: str) -> list[list[Message]]:
    user = Message(role="user", content=text)
    shot = [Message(role="user", content="Hi"), Message(role="assistant", content=text)]
    return [[user], [Message(role="system", content=text), *shot, Message(role="user", content="Go on.")]]


def write(case: dict[str, object]) -> None:
    print(json.dumps(case, separators=(",", ":")))


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    for text in TEXTS:
        write({"text": text, "ids": tokenizer.encode(text)})
    for text in TEXTS[:-1]:
        for messages in conversations(text):
            ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
            write({"messages": messages, "ids": ids})


if __name__ == "__main__":
    main()
