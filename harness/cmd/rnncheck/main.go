// Command rnncheck tells you what a recurrent network learned: its rule, the
// words on which it is wrong, and how far it is proved right.
package main

import (
	"os"

	"github.com/rnncheck/rnncheck/harness/internal/cli"
)

func main() { os.Exit(cli.Main()) }
