package datasets

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// questions returns the rows that r stands for. Most stand for themselves, but SQuAD's
// are whole articles, and MosaicML's TriviaQA keeps a prompt where the question should be.
func questions(r row) []row {
	if r.get(problemColumns...) != nil {
		return []row{r}
	}
	if prompt, ok := strings.CutPrefix(r.text("context"), "Question:"); ok {
		r["question"], r["context"] = strings.TrimSuffix(prompt, "Answer:"), nil
	}
	var rows []row
	paragraphs, _ := r["paragraphs"].([]any)
	for _, paragraph := range paragraphs {
		paragraph := asRow(paragraph)
		asked, _ := paragraph["qas"].([]any)
		for _, question := range asked {
			r := asRow(question)
			if r == nil {
				r = row{}
			}
			r["context"], r["source"] = paragraph["context"], "squad_v2"
			rows = append(rows, r)
		}
	}
	if rows == nil {
		return []row{r}
	}
	return rows
}

// appsQuestion marks a problem's folder in the archive that APPS is published as.
const appsQuestion = "question.txt"

func appsFolder(dir string, use rowFunc) error {
	r := row{"problem_id": cmp.Or(strings.TrimLeft(filepath.Base(dir), "0"), "0")}
	for _, name := range []string{appsQuestion, "input_output.json", "solutions.json", "starter_code.py"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		r[strings.TrimSuffix(name, filepath.Ext(name))] = string(data)
	}
	at := place{file: filepath.Join(dir, appsQuestion), line: 1}
	return at.name(use(r, at))
}
