// Command reference prints docs/reference/rules.md from the documentation in the public .bzl files, and
// fails if any is missing. `./dev tidy` runs it in the checkout's root.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// publicFiles are the patterns of what users may load, in the reference's order.
var publicFiles = []string{
	"k8s/*.bzl", "jsonnet/*.bzl", "helm/*.bzl", "image/*.bzl", "toolchains/*.bzl", "toolchains/kubectl/*.bzl",
}

// A section is the symbols of one file.
type section struct {
	file    string
	symbols []symbol
}

func main() {
	page, err := generate(os.DirFS("."))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Print(page)
}

func generate(files fs.FS) (string, error) {
	var names []string
	for _, pattern := range publicFiles {
		matches, err := fs.Glob(files, pattern)
		if err != nil {
			return "", err
		}
		names = append(names, matches...)
	}

	e := evaluator{files: files, modules: map[string]starlark.StringDict{}}
	var sections []section
	var problems []error
	var seen []string
	for _, file := range names {
		globals, err := e.load(file)
		if err != nil {
			return "", err
		}
		current := section{file: file}
		for _, name := range globals.Keys() {
			if strings.HasPrefix(name, "_") {
				continue
			}
			for _, s := range e.describe(name, globals[name]) {
				// A symbol with a second load path, for rules_k8s's sake, is shown once.
				if key := s.name + " " + s.at.String(); !slices.Contains(seen, key) {
					seen = append(seen, key)
					current.symbols = append(current.symbols, s)
					problems = append(problems, s.undocumented()...)
				}
			}
		}
		if len(current.symbols) > 0 {
			sections = append(sections, current)
		}
	}
	return markdown(sections, e.sharedAttributes()), errors.Join(problems...)
}
