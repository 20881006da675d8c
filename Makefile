# Every target installs what it needs under third_party/. See third_party/install for CUDA and LLAMA_PREFIX.

DEMO_MODEL := HuggingFaceTB/SmolLM2-360M-Instruct

export CGO_ENABLED := 1

.PHONY: build test lint demo dist dist-check install uninstall clean native

build: native
	go build -o bin/tipster .

test: native
	go test ./...

lint: native
	@third_party/create-prefix lint
	third_party/lint/bin/golangci-lint run ./...
	go vet ./...

# Given again, teach prints the result of the finished run.
demo: build
	bin/tipster teach --task demo --method freeform --student $(DEMO_MODEL) --teacher $(DEMO_MODEL) --budget 5m --out runs/demo

dist: native
	@packaging/dist dist

dist-check: native
	@packaging/check

# These two take PREFIX and DESTDIR.
install: native
	@packaging/install

uninstall:
	@packaging/install --remove

# Runs and installed packages stay.
clean:
	rm -rf bin dist

native:
	@command -v go >/dev/null || { echo "go is not on PATH; install Go 1.26 or later" >&2; exit 1; }
	@command -v "$$(go env CC | cut -d' ' -f1)" >/dev/null || { echo "there is no C compiler; install gcc" >&2; exit 1; }
	@third_party/install
