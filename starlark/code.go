package starlark

import (
	"fmt"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// A code is what a function does, apart from its layout and its comments.
type code struct {
	digest  digest.Digest
	globals []string // the names of its file that it mentions, in order
}

// A fileCode is the functions of one file, by where each starts.
type fileCode map[diag.Pos]code

// readCode reads the functions of a resolved file.
func readCode(file *syntax.File) fileCode {
	functions := fileCode{}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.DefStmt:
			functions[position(n.Def)] = codeOf(n)
		case *syntax.LambdaExpr:
			functions[position(n.Lambda)] = codeOf(n)
		}
		return true
	})
	return functions
}

// codeOf sums up a syntax tree: each node's type, what Walk does not show of it, and where its children end.
func codeOf(root syntax.Node) code {
	var w wire.Writer
	var globals []string
	var visit func(syntax.Node) bool
	visit = func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ParenExpr:
			syntax.Walk(n.X, visit)
			return false
		case *syntax.ExprStmt:
			if _, docstring := n.X.(*syntax.Literal); docstring {
				w.String("docstring")
				return false
			}
		}
		w.String(fmt.Sprintf("%T", n))
		switch n := n.(type) {
		case *syntax.Ident:
			w.String(n.Name)
			// The name of a def is bound, not read.
			if def, ok := root.(*syntax.DefStmt); ok && def.Name == n {
				break
			}
			if binding, ok := n.Binding.(*resolve.Binding); ok {
				w.Bool(binding.Scope == resolve.Global)
				if binding.Scope == resolve.Global && !slices.Contains(globals, n.Name) {
					globals = append(globals, n.Name)
				}
			}
		case *syntax.Literal:
			w.String(fmt.Sprintf("%s %v", n.Token, n.Value))
		case *syntax.AssignStmt:
			w.String(n.Op.String())
		case *syntax.BinaryExpr:
			w.String(n.Op.String())
		case *syntax.UnaryExpr:
			w.String(n.Op.String())
		case *syntax.BranchStmt:
			w.String(n.Token.String())
		case *syntax.IfStmt:
			w.String(fmt.Sprint(len(n.True)))
		case *syntax.Comprehension:
			w.Bool(n.Curly)
		case *syntax.SliceExpr:
			w.Bool(n.Lo != nil)
			w.Bool(n.Hi != nil)
		}
		return true
	}
	syntax.Walk(root, visit)
	return code{digest.Of(w), globals}
}
