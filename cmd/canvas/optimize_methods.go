package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"flowcanvas/optimize"
	"flowcanvas/optimize/aflow"
)

// method is a method's side of canvas optimize.
type method struct {
	flags    []cli.Flag // its own, which no other method accepts
	proposes bool       // it calls the --optimizer
	// check, if set, looks at the settings before anything is loaded.
	check func(*cli.Context) error
	build func(context.Context, *world) (optimize.Method, error)
}

// plain is the build of a method that needs no model of its own.
func plain(search optimize.Method) func(context.Context, *world) (optimize.Method, error) {
	return func(context.Context, *world) (optimize.Method, error) { return search, nil }
}

func (o *optimization) allMethods() map[string]method {
	return map[string]method{
		"aflow": {proposes: true, build: plain(aflow.Search)},
	}
}
