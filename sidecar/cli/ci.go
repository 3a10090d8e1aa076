package cli

import (
	"net/url"
	"strings"

	"obf-sidecar/diagnostics"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/redact"
)

// annotations prints workflow commands for GitHub Actions.
func (a *app) annotations(r *sidecar.Report) {
	// The runner also acts on the older form ##[command], anywhere in a line.
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [", ":", "%3A", ",", "%2C")
	for _, d := range r.Diagnostics {
		level := d.Severity
		if level != "error" && level != "warning" {
			level = "notice"
		}
		a.printf("::%s file=%s,line=%d,endLine=%d,", level, property.Replace(redact.Inert(d.Path)), d.Line, d.EndLine)
		if d.EndLine == d.Line {
			a.printf("col=%d,endColumn=%d,", d.Column, d.EndColumn)
		}
		a.printf("title=%s::%s\n", property.Replace(d.Code), data.Replace(redact.Inert(d.Message)))
	}
}

type object = map[string]any

// sarif returns a report as SARIF 2.1.0.
func sarif(adapters []*discovery.Adapter, r *sidecar.Report) object {
	// In a message, brackets would make links.
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	location := func(p sidecar.Place) object {
		return object{"artifactLocation": object{"uri": (&url.URL{Path: p.Path}).String(), "uriBaseId": "%SRCROOT%"}, "region": object{"startLine": p.Line, "startColumn": p.Column}}
	}
	rules, results, index := []object{}, []object{}, map[string]int{}
	for _, d := range r.Diagnostics {
		if _, known := index[d.Code]; !known {
			rule := object{"id": d.Code}
			if e := diagnostics.Manual(adapters, d.Code); e != nil {
				rule["shortDescription"], rule["help"] = object{"text": e.Summary}, object{"text": e.Text, "markdown": e.Markdown("#")}
			}
			index[d.Code], rules = len(rules), append(rules, rule)
		}
		level := d.Severity
		if level != "error" && level != "warning" {
			level = "note"
		}
		at := location(d.Place)
		at["region"].(object)["endLine"], at["region"].(object)["endColumn"] = d.EndLine, d.EndColumn
		related := []object{}
		for i, other := range d.Related {
			related = append(related, object{"id": i, "physicalLocation": location(other.Place), "message": object{"text": escape.Replace(other.Message)}})
		}
		results = append(results, object{"ruleId": d.Code, "ruleIndex": index[d.Code], "level": level, "message": object{"text": escape.Replace(d.Message)},
			"locations": []object{{"physicalLocation": at}}, "relatedLocations": related})
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "obf-sidecar", "version": sidecar.Version(), "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
		}},
	}
}
