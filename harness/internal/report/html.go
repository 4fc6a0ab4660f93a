package report

import "github.com/rnncheck/rnncheck/harness/result"

func HTML(r *result.Result) ([]byte, error) { return SVG(r) }
