// Galley cooks game content: it turns a folder of sources and BUILD files into exactly the files that a build ships.
package main

import (
	"os"

	"github.com/galley/galley/cli"
)

func main() { os.Exit(cli.Main()) }
