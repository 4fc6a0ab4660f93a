.PHONY: fuzz-parsers

FUZZTIME ?= 5m

fuzz-parsers: ## run each parser's fuzz target for FUZZTIME
	@set -e; git grep -E '^func Fuzz' -- '*_test.go' ':!*testdata*' ':!harness/*model_test.go' | sed -E 's|^(.*)/[^/]*:func (Fuzz[A-Za-z0-9]*).*|\1 \2|' | while read -r dir name; do \
		echo "$$dir $$name"; go test ./$$dir -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x 2>&1 | tail -n 30 | awk '{ last = $$0; all = all $$0 "\n" } END { if (last !~ /^ok/) { printf "%s", all; exit 1 } }'; \
	done
