.PHONY: bench-train test-save

bench-train: ## time training against PyTorch on one thread (needs Python with torch)
	PYTHON=$(or $(PYTHON),python3) go test -tags peers -run '^$$' -bench AgainstPyTorch -benchtime 21x -cpu 1 ./rnn/train

test-save: ## run written models in onnxruntime (needs Python with onnx and onnxruntime)
	PYTHON=$(or $(PYTHON),python3) go test -tags peers -run ONNXRuntime ./rnn/save
