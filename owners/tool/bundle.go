package tool

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/script"
)

//go:embed worker/*.ts
var sources embed.FS

func source(name string) string {
	text, _ := sources.ReadFile("worker/" + name + ".ts") // embedded
	return string(text)
}

// banner lets bundled CommonJS have Node's own modules, and nothing from the disk.
const banner = `import {createRequire as __obfCreate, isBuiltin as __obfOwn} from "node:module";
const require = (name) => {
  if (__obfOwn(name)) return __obfCreate(process.execPath)(name);
  throw Object.assign(new Error("Cannot find module '" + name + "' in the approved bundle"), {code: "MODULE_NOT_FOUND"});
};`

// bundle joins the modules of a program. It resolves nothing, and refuses a file
// that differs from the one which was approved, so the disk can add no code.
func bundle(p *asset.Program) (string, error) {
	var zods []string // what has made the schemas can describe them
	installedZod := ""
	for _, path := range slices.Sorted(maps.Keys(p.Modules)) {
		if to := cmp.Or(p.Modules[path].Imports["zod"], p.Modules[path].Imports["zod/v4"]); to != "" && !slices.Contains(zods, to) {
			zods, installedZod = append(zods, to), to
		}
	}
	entry, list := "export * as tools from "+document.Quote(p.Entry)+";\n", ""
	for i, path := range append(zods, "./zod.ts") {
		entry, list = entry+fmt.Sprintf("import * as z%d from %s;\n", i, document.Quote(path)), list+fmt.Sprintf("z%d.z, ", i)
	}
	resolve := func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		to, shim := "", "zod"
		if strings.HasPrefix(args.Path, "@") {
			shim = "plugin"
		}
		switch m := p.Modules[args.Importer]; {
		case m != nil:
			to = m.Imports[args.Path]
		case args.Namespace == "shim":
			to = installedZod
		case p.Modules[args.Path] != nil:
			to = args.Path
		}
		switch {
		case to != "":
			return api.OnResolveResult{Path: to, Namespace: "approved"}, nil
		case asset.Shimmed(args.Path) || args.Path == "./zod.ts" && p.Modules[args.Importer] == nil:
			return api.OnResolveResult{Path: shim, Namespace: "shim"}, nil
		}
		return api.OnResolveResult{Path: args.Path, External: true}, nil
	}
	load := func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		if args.Namespace == "shim" {
			return api.OnLoadResult{Contents: new(source(args.Path) + namedExports(args.Path)), Loader: api.LoaderTS}, nil
		} else if p.Modules[args.Path] == nil {
			return api.OnLoadResult{}, errors.New("it imports a file that was not reviewed")
		}
		text, err := p.Modules[args.Path].Source.Text()
		loader := script.Loader(args.Path)
		if loader != api.LoaderJSON && loader != api.LoaderText {
			text = located(args.Path, text)
		}
		return api.OnLoadResult{Contents: &text, Loader: loader}, err
	}
	result := api.Build(api.BuildOptions{
		Stdin:  &api.StdinOptions{Contents: entry + "export const zods = [" + list + "].filter(Boolean);"},
		Bundle: true, Platform: api.PlatformNode, Format: api.FormatESModule, Engines: []api.Engine{{Name: api.EngineNode, Version: "20"}},
		MinifyWhitespace: true, LogLevel: api.LogLevelSilent, Banner: map[string]string{"js": banner},
		Define: map[string]string{"import.meta": "__obfMeta", "__dirname": "__obfMeta.dirname", "__filename": "__obfMeta.filename"},
		Plugins: []api.Plugin{{Name: "approved", Setup: func(b api.PluginBuild) {
			b.OnResolve(api.OnResolveOptions{Filter: "."}, resolve)
			b.OnLoad(api.OnLoadOptions{Filter: "."}, load)
		}}},
	})
	if len(result.Errors) > 0 {
		return "", errors.New(result.Errors[0].Text)
	}
	return string(result.OutputFiles[0].Contents), nil
}

// namedExports lets `import * as z` work with the shim of Zod.
func namedExports(shim string) string {
	if shim != "zod" {
		return ""
	}
	text := ""
	for name := range strings.FieldsSeq("any never string number boolean array tuple union preprocess unknown enum nativeEnum literal null int url email uuid iso coerce " +
		"object looseObject strictObject record discriminatedUnion optional nullable lazy toJSONSchema") {
		text += fmt.Sprintf("\nconst z_%[1]s = z.%[1]s; export {z_%[1]s as %[1]s};", name)
	}
	return text
}

// located tells a module where its file is, as Node and Bun would, since tools start the scripts that lie beside them.
func located(path, text string) string {
	if !strings.Contains(text, "import.meta") && !strings.Contains(text, "__dirname") && !strings.Contains(text, "__filename") {
		return text
	}
	if strings.HasPrefix(text, "#!") {
		text = "//" + text
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return fmt.Sprintf("var __obfMeta = {url: %s, dirname: %[2]s, dir: %[2]s, filename: %[3]s, path: %[3]s, env: process.env};",
		document.Quote(address.String()), document.Quote(filepath.Dir(path)), document.Quote(path)) + text
}
