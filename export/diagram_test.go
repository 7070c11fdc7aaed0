package export

import (
	"fmt"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/operators"
)

func ExampleMermaid() {
	library := operators.Builtin()
	g, _ := canvas.Parse("[Custom, Programmer] -> ScEnsemble -> (Test -> Revise) * 2 -> Verify ? Revise : Format", library)
	fmt.Print(Mermaid(g, library))
	// Output:
	// flowchart TD
	//   task(["task"])
	//   n1["Custom"]
	//   n2["Programmer"]
	//   n3["ScEnsemble"]
	//   n4{{"Test"}}
	//   n5["Revise"]
	//   n6{{"Verify"}}
	//   n7["Revise"]
	//   n8["Format"]
	//   answer(["answer"])
	//   task --> n1
	//   task --> n2
	//   n1 --> n3
	//   n2 --> n3
	//   n3 --> n4
	//   n4 -->|fail| n5
	//   n5 -.->|up to 2 times| n4
	//   n4 -->|pass| n6
	//   n5 --> n6
	//   n6 -->|fail| n7
	//   n6 -->|pass| n8
	//   n7 --> answer
	//   n8 --> answer
}

func ExampleDot() {
	library := operators.Builtin()
	g, _ := canvas.Parse("Custom -> Verify ? Revise", library)
	g.Stages[0].Nodes[0].Prompt = "Convert every length to metres before you start."
	fmt.Print(Dot(g, library))
	// Output:
	// digraph workflow {
	//   task [shape=oval, label="task"];
	//   n1 [shape=box, label="Custom\nConvert every length to metres\nbefore you start."];
	//   n2 [shape=hexagon, label="Verify"];
	//   n3 [shape=box, label="Revise"];
	//   answer [shape=oval, label="answer"];
	//   task -> n1;
	//   n1 -> n2;
	//   n2 -> n3 [label="fail"];
	//   n3 -> answer;
	//   n2 -> answer [label="pass"];
	// }
}

func TestPromptsStayText(t *testing.T) {
	library := operators.Builtin()
	g, _ := canvas.Parse("Custom", library)
	g.Stages[0].Nodes[0].Prompt = "\"]\n<b>&lt;\x1b%s\\N direction LR\\"
	for got, want := range map[string]string{
		Mermaid(g, library): `n1["Custom<br/>#34;#93; #60;b#62;#38;lt#59; #37;s#92;N direction#32;LR#92;"]` + "\n",
		Dot(g, library):     `label="Custom\n\"] <b>&amp;lt; %s\\N direction LR\\"];` + "\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}
