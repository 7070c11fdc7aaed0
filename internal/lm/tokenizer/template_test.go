package tokenizer

import (
	"strings"
	"testing"

	"github.com/ardanlabs/jinja"
)

func renderSource(source string) (string, error) {
	t, err := compileTemplate(source)
	if err != nil {
		return "", err
	}
	return t.render(map[string]jinja.Value{"messages": jinja.FromGoValue([]any{map[string]any{"role": "user", "content": "hi"}})})
}

var soundTemplates = []string{
	"{% for m in messages %}\n {{ m.role }}\n {% endfor %}|{%- for m in messages -%}\n {{ m.content }} {%- endfor -%}\n|",
	"{% macro down(n) -%}\n {{ n }}{% if n %}{{ down(n - 1) }}{% endif %}{% endmacro %}{{ down(50) }}",
	`{{ "{% for x in y %}" }}{# {% for #}{% for s in ['%}', "'"] %}{{ s }}{% endfor %}`,
	"{% macro box() %}[{{ caller() }}]{% endmacro %}{% call box() %} x {% endcall %}",
	"{% for i in range(3) %}{{ i }}{% endfor %}{{ range(5, 0, -2) }}{{ range(2, 4) }}",
}

func TestLimitsLeaveATemplatesTextAlone(t *testing.T) {
	for _, source := range soundTemplates {
		want := must(must(jinja.Compile(source)).Render(map[string]any{"messages": []any{map[string]any{"role": "user", "content": "hi"}}}))
		if got, err := renderSource(source); got != want || err != nil {
			t.Errorf("%q gave %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestARunawayTemplateIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                                     "nest too deeply",
		"{% macro f(n) %}{% if n %}{{ f(n-1) ~ f(n-1) }}{% endif %}{% endmacro %}{{ f(60) }}": "steps",
		"{% set r = range(9999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}":   "steps",
		"{{ range(99999999999) }}":               "over 100000 items",
		"{{ 'a' * -1 }}":                         "cannot be run",
		"{{ " + strings.Repeat("(", 1<<20):       "bytes",
		"{{ " + strings.Repeat("(", 1e5) + " }}": "parse",
	} {
		dir := tinyDir(t)
		write(t, dir, "chat_template.jinja", source)
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %.200v, want %q", source, err, want)
		}
	}
}

func TestDeepJSONIsRefused(t *testing.T) {
	dir := tinyDir(t)
	write(t, dir, "tokenizer_config.json", strings.Repeat("[", 1<<24))
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), "not valid JSON") {
		t.Error(err)
	}
}

// FuzzTemplate looks for a crash or a hang.
func FuzzTemplate(f *testing.F) {
	for _, source := range soundTemplates {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if text, err := renderSource(source); err != nil && text != "" {
			t.Errorf("both %q and %v", text, err)
		}
	})
}
