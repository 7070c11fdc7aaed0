package datasets

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"
)

const cleanTable = "question,answer\n\"Half of 7, in Zürich?\",3.5\n\"Two\nlines?\",1234\n"

func parquetOf[T any](t testing.TB, rows ...T) string {
	t.Helper()
	var b bytes.Buffer
	if err := parquet.Write(&b, rows); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

type sumRow struct {
	Question string  `parquet:"question"`
	Answer   float64 `parquet:"answer"`
}

func hashOf(t *testing.T, spec string, opt FileOptions) string {
	t.Helper()
	return Set{Tasks: load(t, spec, Options{File: opt})}.Hash()
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	clean := write(t, "a.csv", cleanTable)
	if task := load(t, clean, Options{})[0]; task.Problem.Kind != Math || task.Problem.Text != "Half of 7, in Zürich?" || task.Gold.Answers[0] != "3.5" {
		t.Fatalf("got %+v", task)
	}
	want := hashOf(t, clean, FileOptions{})
	tabs := "question\tanswer\r\nHalf of 7, in Zürich?\t3.5\r\n\"Two\nlines?\"\t1234\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)
	columnar := parquetOf(t, sumRow{"Half of 7, in Zürich?", 3.5}, sumRow{"Two\nlines?", 1234})
	for name, content := range map[string]string{
		"excel.CSV":    "\ufeff" + strings.ReplaceAll(cleanTable, "\n", "\r\n"),
		"mac.csv":      strings.ReplaceAll(cleanTable, "\n", "\r"),
		"german.csv":   "sep=;\nQuestion;Answer\nHalf of 7, in Zürich?;3,5\n\"Two\nlines?\";1.234\n",
		"titled.csv":   "Our \"best\" sums,2027,\n,,\n, Question ,ANSWER,\n,\"Half of 7,\u00a0in Zürich?\", 3.5 ,\n,,,\n\n,\"Two\nlines?\",1234\n,,,",
		"joined.csv":   strings.Replace(cleanTable, "3.5\n", "3.5\nquestion,answer\n", 1),
		"a.tsv":        tabs,
		"unicode.txt":  utf16,
		"a.csv.gz":     gzipped(cleanTable),
		"a.parquet":    columnar,
		"a.parquet.gz": gzipped(columnar),
	} {
		if path := write(t, name, content); hashOf(t, path, FileOptions{}) != want {
			t.Errorf("%s: got %+v", name, load(t, path, Options{}))
		}
	}
	if hashOf(t, write(t, "ansi.csv", strings.Replace(cleanTable, "ü", "\xfc", 1)), FileOptions{Encoding: "windows-1252"}) != want {
		t.Error("Windows-1252 is read otherwise")
	}
	if hashOf(t, write(t, "b.csv", strings.Replace(cleanTable, "3.5", "3.6", 1)), FileOptions{}) == want {
		t.Error("the hash ignores the answers")
	}
}

func TestBadRowIsNamed(t *testing.T) {
	columnar := parquetOf(t, sumRow{"One?", 1}, sumRow{"", 2})
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", cleanTable + "Three?,\n", `a.csv:5: "answer" is empty`},
		{"a.csv", cleanTable + "Three, four?,7\n", "a.csv:5: the row has 3 cells"},
		{"a.csv", cleanTable + "\"Open,1\nNext,2\n", `a.csv:5: extraneous or missing "`},
		{"a.csv", cleanTable + "Caf\xe9?,1\n", "a.csv:5: the text is not UTF-8"},
		{"a.csv", cleanTable + "Three?,#DIV/0!\n", "a.csv:5: \"answer\" holds the spreadsheet error"},
		{"a.csv", cleanTable + "Three?,NaN\n", "a.csv:5: \"answer\" is NaN"},
		{"a.csv", cleanTable + "Three?,(3)\n", "a.csv:5: (3) may or may not be negative"},
		{"a.csv", cleanTable + "Total,1237.5\n", "a.csv:5: this looks like a row of totals"},
		{"a.csv", "question;answer\nHow many?;1,234\n", "a.csv:2: the comma in 1,234"},
		{"a.csv", "question,answer,Answer\n", `a.csv:1: two columns are named "answer"`},
		{"a.txt", "What is 2+3?\nWhat is 5*5?\n", `a plain list needs "problem" as its first line`},
		{"a.csv", "question,result\nWhy?,So\n", `a.csv:2: "ground_truth" is missing; the columns are ["question" "result"], and --answer-column`},
		{"a.json", "[\n{\"question\": \"p\",\n \"answer\": 1},\n\n{\"question\":\n \"p\"}\n]", `a.json:5: "ground_truth" is missing`},
		{"a.json", "[\n{\"question\": \"p\", \"answer\": 1},\n{\"question\" \"p\"}]", "a.json:3: the JSON that starts here"},
		{"a.json", "[\n{\"question\": \"p\", \"answer\": 1}\n", "unexpected"},
		{"a.parquet", columnar, `a.parquet: row 2: "question" is empty`},
		{"a.parquet", columnar[:len(columnar)-9], "cannot be read as Parquet"},
		{"a.xlsx", "PK", "save its sheet as CSV"},
	} {
		if _, err := Load(t.Context(), write(t, c.name, c.content), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: error is %v, want %q", c.content, err, c.want)
		}
	}
}

func TestParquetDatesAreNotNumbers(t *testing.T) {
	type dated struct {
		Question int64 `parquet:"question,timestamp(microsecond)"`
		Answer   int32 `parquet:"answer,date"`
	}
	task := load(t, write(t, "a.parquet", parquetOf(t, dated{90e6, 18263})), Options{})[0]
	if task.Problem.Text != "1970-01-01 00:01:30" || task.Gold.Answers[0] != "2020-01-02" {
		t.Errorf("got %+v", task)
	}
}

func TestAnswerIsNeverShown(t *testing.T) {
	for _, opt := range []FileOptions{{AnswerColumn: "question"}, {ProblemColumns: []string{"question", "answer"}}, {PassageColumn: "answer"}} {
		if _, err := Load(t.Context(), write(t, "a.csv", cleanTable), Options{File: opt}); err == nil || !strings.Contains(err.Error(), "cannot be shown") {
			t.Errorf("%+v: error is %v", opt, err)
		}
	}
}

func TestFileSizeLimit(t *testing.T) {
	for size, fits := range map[int]bool{100: true, 101: false} {
		if _, err := io.ReadAll(limits{file: 100}.bounded(bytes.NewReader(make([]byte, size)))); (err == nil) != fits {
			t.Errorf("%d bytes: error is %v", size, err)
		}
	}
}

func TestKindFollowsTheWholeFile(t *testing.T) {
	for table, want := range map[string]string{
		"question,answer\nWhen?,1755\nWho?,Al|Alan":                      "qa [1755] qa [Al Alan]",
		"question,answers\nWho?,\"['Al', \"\"O'Neil\"\"]\"":              "qa [Al O'Neil]",
		"question,answer\nWhen?,2027-01-02":                              "qa [2027-01-02]",
		"question,answer\nHow much?,$3\nAnd?,\\frac{1}{2}":               `math [$3] math [\frac{1}{2}]`,
		"question,A,B,answer\nEven?,1,2,b":                               "choice [B]",
		"question,choices,answer\nEven?,\"[1, 2]\",1\nOdd?,\"[1, 2]\",0": "choice [B] choice [A]",
		"subject,body,category\nA,a,Bug.\nB,b,bug\nC,c,idea\nD,d,bug":    "label [bug] label [bug] label [idea] label [bug]",
	} {
		var got []string
		for _, task := range load(t, write(t, "a.csv", table), Options{}) {
			got = append(got, fmt.Sprint(task.Problem.Kind, " ", task.Gold.Answers))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %s, want %s", table, got, want)
		}
	}
}

func TestAbstainingIsAllOrNone(t *testing.T) {
	const lines = `{"question": "Who?", "answer": "Al", "source": "S"}` + "\n" + `{"question": "Why?", "answer": [], "source": "S"}`
	if tasks := load(t, write(t, "a.jsonl", lines), Options{}); !tasks[0].Problem.MayAbstain || !tasks[1].Problem.MayAbstain || !tasks[1].Gold.Unanswerable {
		t.Errorf("got %+v", tasks)
	}
	squad := strings.NewReplacer(`"S"`, `"squad_v2"`, "[]", `"unanswerable"`).Replace(lines)
	if set, err := Load(t.Context(), write(t, "a.jsonl", squad), Options{}); err != nil || len(set.Tasks) != 1 || set.Tasks[0].Problem.MayAbstain || set.Note == "" {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestInstructionMovesNoTask(t *testing.T) {
	table := "Body,Team\n"
	for i := range 200 {
		table += fmt.Sprintf("Ticket %d,%c\n", i, 'x'+i%2)
	}
	path := write(t, "a.csv", table)
	plain := FileOptions{AnswerColumn: "team", Kind: Label, Labels: []string{"Y", "X", "Z"}}
	told := plain
	told.Instruction = "Sort this."
	for _, split := range splits {
		spec := path + ":" + string(split)
		if !slices.EqualFunc(load(t, spec, Options{File: plain}), load(t, spec, Options{File: told}), func(a, b Task) bool {
			return a.ID == b.ID && a.Problem.Digest() == b.Problem.Digest() && b.Problem.Text == "Sort this.\n\n"+a.Problem.Text &&
				reflect.DeepEqual(b.Problem.Labels, plain.Labels) && strings.Contains("XY", b.Gold.Answers[0])
		}) {
			t.Errorf("the instruction changed the %s split", split)
		}
	}
}

func TestSplitsKeepAPassagesQuestionsTogether(t *testing.T) {
	long := strings.Repeat("Words. ", 40)
	for _, layout := range []string{
		`{"context": "Passage %d.", "question": "Q%d?", "answer": "a"}`,
		`{"problem": "Read this.\nContext: Passage %d.\n\nQuestion: Q%d?", "ground_truth": "a", "source": "squad_v2"}`,
		`{"problem": "Question: Q%[2]d?\nContext: Passage %[1]d.", "ground_truth": "a"}`,
		`{"problem": "` + long + `Passage %d.\nQuestion: Q%d?", "ground_truth": "a"}`,
	} {
		var lines strings.Builder
		for i := range 300 {
			fmt.Fprintf(&lines, layout+"\n", i/3, i)
		}
		path, home := write(t, "a.jsonl", lines.String()), map[string]Split{}
		for _, split := range splits {
			for _, task := range load(t, path+":"+string(split), Options{}) {
				_, after, _ := strings.Cut(task.Problem.Text, "Passage ")
				passage, _, _ := strings.Cut(after, ".")
				if other := home[passage]; other != "" && other != split {
					t.Fatalf("%s: passage %s is in %s and %s", layout, passage, other, split)
				}
				home[passage] = split
			}
		}
	}
}

func FuzzReadFile(f *testing.F) {
	f.Add(cleanTable, "csv")
	f.Add("Title\nquestion;options;answer\nq;a) 1, b) 2;a\r", "csv")
	f.Add(`{"data": [{"paragraphs": [{"context": "c", "qas": [{"question": "q", "answers": []}]}]}]}`, "json")
	f.Add(`[{"question": "q", "answer": {"Value": "a"}, "context": [["t", ["s"]]]}]`, "json")
	f.Fuzz(func(t *testing.T, content, ending string) {
		if ending != "csv" {
			ending = "json"
		}
		set, err := Load(t.Context(), write(t, "a."+ending, content), Options{})
		if err != nil && !strings.Contains(err.Error(), "a."+ending) {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, task := range set.Tasks {
			if task.ID == "" || task.Problem.Kind == "" || strings.TrimSpace(task.Problem.Text) == "" {
				t.Errorf("got %+v", task)
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	const rows = 100_000
	var table, lines strings.Builder
	table.WriteString("question,answer\n")
	sums := make([]sumRow, rows)
	for i := range sums {
		sums[i] = sumRow{fmt.Sprintf("A shop sells %d lamps on Monday, and twice as many on Tuesday. How many lamps does it sell on the two days?", i), float64(3 * i)}
		fmt.Fprintf(&table, "%q,%d\n", sums[i].Question, 3*i)
		fmt.Fprintf(&lines, `{"question": %q, "answer": %d}`+"\n", sums[i].Question, 3*i)
	}
	for _, file := range [][2]string{
		{"csv", table.String()}, {"jsonl", lines.String()}, {"parquet", parquetOf(b, sums...)},
		{"json", "[" + strings.ReplaceAll(strings.TrimSpace(lines.String()), "\n", ",\n") + "]"},
	} {
		path := write(b, "a."+file[0], file[1])
		b.Run(file[0], func(b *testing.B) {
			for b.Loop() {
				load(b, path+":train", Options{})
			}
		})
	}
}

func TestNothingStandsInForAnEmptyAnswer(t *testing.T) {
	for name, content := range map[string]string{
		"a.csv":   "question,answer,category\n1+1?,2,sums\n2+2?,,sums\n",
		"b.csv":   "text,category,response\nIt crashes,bug,Sorry\nI paid twice,,Sorry\n",
		"c.jsonl": "\n\n" + `{"problem": "2+2?", "ground_truth": null, "response": "5"}`,
		"d.jsonl": "\n\n" + `{"problem": "2+2?", "ground_truth": "n/a", "problem_type": "math"}`,
	} {
		if _, err := Load(t.Context(), write(t, name, content), Options{}); err == nil || !strings.Contains(err.Error(), name+":3") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSpacesBetweenThousands(t *testing.T) {
	if got := load(t, write(t, "a.csv", "question;answer\nHow many?;1\u00a0234\n"), Options{})[0].Gold.Answers[0]; got != "1234" {
		t.Errorf("got %q", got)
	}
}
