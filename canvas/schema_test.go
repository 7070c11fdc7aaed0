package canvas

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"flowcanvas/actions"
	"flowcanvas/operators"
)

var compiledSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	schema, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	compiler := jsonschema.NewCompiler()
	if err == nil {
		err = compiler.AddResource("workflow.schema.json", schema)
	}
	if err != nil {
		return nil, err
	}
	return compiler.Compile("workflow.schema.json")
})

// validate returns what a JSON Schema validator says of YAML or JSON.
func validate(t *testing.T, text string) error {
	t.Helper()
	schema, err := compiledSchema()
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
	}
	return schema.Validate(value)
}

func mustFitSchema(t *testing.T, text string) {
	t.Helper()
	if err := validate(t, text); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
}

func TestSchemaRefusesMistakesOfForm(t *testing.T) {
	mustFitSchema(t, fullFile)
	mustFitSchema(t, "workflow: Custom -> Format")
	for _, c := range mistakes {
		if c.form && validate(t, c.text) == nil {
			t.Errorf("the schema accepts %.80q", c.text)
		}
	}
}

func TestSchemaHasTheReadersFieldsAndLimits(t *testing.T) {
	var definitionFields []string
	for field := range reflect.TypeFor[operators.Definition]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		definitionFields = append(definitionFields, name)
	}
	for path, want := range map[string][]string{
		"@this": fileFields, "$defs.node": nodeFields, "$defs.parallel": parallelFields, "$defs.conditional": conditionalFields,
		"$defs.loop": loopFields, "$defs.example": exampleFields, "$defs.definition": definitionFields,
	} {
		if got := slices.Sorted(maps.Keys(gjson.Get(Schema, path+".properties").Map())); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s has %v, and the reader %v", path, got, want)
		}
	}
	for path, want := range map[string]int{
		"properties.version.const": fileVersion, "properties.workflow.maxItems": MaxOperators, "properties.operators.maxItems": MaxOperators,
		"$defs.node.properties.prompt.maxLength": MaxPromptBytes, "$defs.node.properties.examples.maxItems": MaxExamples,
		"$defs.parallel.properties.parallel.maxItems": MaxWidth, "$defs.loop.properties.loop.maxItems": MaxWidth,
		"$defs.loop.properties.times.maximum": actions.MaxCount, "$defs.example.properties.kind.enum.#": len(TaskKinds),
	} {
		if got := gjson.Get(Schema, path).Int(); got != int64(want) {
			t.Errorf("%s is %d, and the reader has %d", path, got, want)
		}
	}
	for _, kind := range TaskKinds {
		mustFitSchema(t, strings.Replace(fullFile, "kind: math", "kind: "+string(kind), 1))
	}
}
