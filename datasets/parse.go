package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The usual names of columns, the likeliest first.
var (
	problemColumns = list("problem, question, prompt, query, instruction, input, text, body, message, description, content, sentence, review, comment, ticket, ticket_text, task")
	passageColumns = list("context, passage, paragraphs, paragraph, article, document")
	optionColumns  = list("options, choices")
	plainAnswers   = list("ground_truth, answer, answers, final_answer, correct_answer, gold_answer, expected_answer, expected_output, gold, target, expected, answer_key, answerkey")
	standIns       = slices.Concat(plainAnswers, list("solution"))
	// goldColumns are never the name of a model's reply, as the rest of answerColumns can be.
	goldColumns   = slices.Concat(plainAnswers, list("label"))
	classColumns  = list("label, category, class, intent, sentiment")
	answerColumns = slices.Concat(goldColumns, list("correct"), classColumns[1:], list("solution, reference, output, completion, response"))
	idColumns     = list("id, task_id, _id, unique_id, question_id, questionid, problem_id, ticket_id, meta.task_id, metadata.problem_id")
)

var kindNames = map[string]Kind{"math": Math, "qa": QA, "code": Code, "choice": Choice, "label": Label, "mathqa_mc": Choice}

// ParseKind returns the kind of task that name is.
func ParseKind(name string) (Kind, error) {
	if kind, ok := kindNames[columnName(name)]; ok {
		return kind, nil
	}
	return "", fmt.Errorf("%.40q is not a type of problem; use math, qa, choice, label or code", name)
}

// ParseTask reads one task line, as docs/data.md describes it:
//
//	{"problem": TEXT, "ground_truth": ANSWER or [ANSWER, ...],
//	 "problem_type": "math"|"qa"|"choice"|"label"|"code", "meta": {...}}
//
// Fields that it does not know are ignored.
func ParseTask(line []byte) (Task, error) {
	r, err := decodeRow(line)
	if err != nil {
		return Task{}, err
	}
	d, err := parser{answer: goldColumns}.parse(r)
	if err != nil {
		return Task{}, err
	}
	drafts := []*draft{d}
	if err := d.settle(survey(drafts)); err != nil {
		return Task{}, err
	}
	d.ID = cmp.Or(d.ID, d.Problem.name())
	return d.Task, nil
}

// A draft is a task whose kind and answers may depend on the rest of its file.
type draft struct {
	Task
	at       place
	passage  string
	options  []string
	from     columns
	listed   bool // the answers came as a list
	likeMATH bool // the row has that benchmark's layout
}

// columns are those that a row's problem and answer were read from.
type columns struct {
	problem         []string
	passage, answer string
}

// A parser makes drafts of rows. Where a field is empty, it goes by the usual names.
type parser struct {
	kind    Kind
	problem []string // all of them, joined
	answer  []string // the first that a row has
	passage string
	options string
	// ungraded makes a row's answer optional.
	ungraded bool
}

func (p parser) parse(r row) (*draft, error) {
	d := &draft{}
	d.ID = r.text(idColumns...)
	d.likeMATH = r["level"] != nil && r["solution"] != nil
	err := p.readKind(r, d)
	if err == nil {
		err = p.readProblem(r, d)
	}
	switch {
	case err != nil:
	case p.ungraded:
		err = p.readUngraded(r, d)
	case d.Problem.Kind == Code:
		err = readCode(r, &d.Task)
	default:
		err = p.readAnswers(r, d)
	}
	return d, err
}

// readKind takes the kind from the row, its source or its tests, and otherwise leaves it open.
func (p parser) readKind(r row, d *draft) (err error) {
	stated, source := r.text("problem_type"), r.text("source", "dataset")
	known := benchmarks[sourceName(source)]
	if stated != "" || known != nil || r["ground_truth"] != nil { // elsewhere a "source" is as likely to be "email"
		d.Source = source
	}
	switch kind := &d.Problem.Kind; {
	case p.kind != "":
		*kind = p.kind
	case stated != "":
		if *kind, err = ParseKind(stated); err != nil {
			return fmt.Errorf(`"problem_type": %w`, err)
		}
	case known != nil:
		*kind = known.kind
	case hasTests(r):
		*kind = Code
	case !slices.Contains(p.answer, "type"):
		*kind = kindNames[columnName(r.text("type", "kind"))]
	}
	return nil
}

func (p parser) readProblem(r row, d *draft) error {
	names := p.problem
	if names == nil {
		if names = usualProblem(r); names == nil {
			err := r.lacks(problemColumns, "--problem-column")
			if len(r) == 1 {
				err = fmt.Errorf(`%w; a plain list needs "problem" as its first line`, err)
			}
			return err
		}
	}
	var parts []string
	for _, name := range names {
		value, err := r.named(name)
		if err != nil {
			return err
		}
		text, ok := scalar(value)
		if !ok {
			return fmt.Errorf("%q must be text", name)
		}
		if d.Problem.Kind != Code { // code may go on where the text stops
			text = strings.TrimSpace(text)
		}
		if strings.TrimSpace(text) != "" {
			parts = append(parts, text)
		}
	}
	if parts == nil {
		return fmt.Errorf("%q is empty", names[len(names)-1])
	}
	d.from.problem, d.Problem.Text = names, strings.Join(parts, "\n\n")
	return cmp.Or(p.readPassage(r, d), p.readOptions(r, d))
}

// usualProblem returns the columns that make up r's problem.
func usualProblem(r row) []string {
	name, _ := r.find(problemColumns...)
	subject, _ := r.find("subject", "title")
	switch {
	case name == "":
		return nil
	case name == "instruction" && r["input"] != nil:
		return []string{name, "input"}
	case subject != "" && (name == "body" || name == "message" || name == "description"):
		return []string{subject, name}
	}
	return []string{name}
}

// named returns a column that the user asked for.
func (r row) named(name string) (any, error) {
	value := r.get(name)
	if _, present := r[name]; value == nil && !present {
		return nil, fmt.Errorf("there is no column %q; the columns are %s", name, r.columns())
	}
	return value, nil
}

// lacks is the error for a row with no value in any of the usual columns.
func (r row) lacks(usual []string, flag string) error {
	for _, name := range usual {
		if _, present := r[name]; present {
			return fmt.Errorf("%q is empty", name)
		}
	}
	return fmt.Errorf("%q is missing; the columns are %s, and %s names one", usual[0], r.columns(), flag)
}

func (r row) columns() string {
	return fmt.Sprintf("%.30q", slices.Sorted(maps.Keys(r))[:min(len(r), 30)])
}

// column returns the column that the user named, or else the first of the usual ones
// that is not already the problem or the answer.
func (p parser) column(r row, named string, usual []string) (name string, value any, err error) {
	if named != "" {
		value, err = r.named(named)
		return named, value, err
	}
	if name, value = r.find(usual...); slices.Contains(p.problem, name) || slices.Contains(p.answer, name) {
		return "", nil, nil
	}
	return name, value, nil
}

// readPassage puts the row's passage before its question.
func (p parser) readPassage(r row, d *draft) error {
	name, value, err := p.column(r, p.passage, passageColumns)
	if err != nil {
		return err
	}
	var ok bool
	if d.passage, ok = passageText(value); !ok {
		return fmt.Errorf("%q must be text, or a list of paragraphs", name)
	}
	if d.passage != "" && !strings.Contains(d.Problem.Text, d.passage) {
		d.from.passage, d.Problem.Text = name, d.passage+"\n\nQuestion: "+d.Problem.Text
	}
	return nil
}

// passageText reads plain text, or titled paragraphs in any of HotpotQA's layouts.
func passageText(value any) (text string, ok bool) {
	if text, ok = scalar(value); ok {
		return strings.TrimSpace(text), true
	}
	items, ok := value.([]any)
	if r := asRow(value); r != nil {
		titles, _ := r["title"].([]any)
		bodies, _ := r["sentences"].([]any)
		if ok = len(titles) > 0 && len(titles) == len(bodies); ok {
			for i := range titles {
				items = append(items, []any{titles[i], bodies[i]})
			}
		}
	}
	paragraphs := make([]string, len(items))
	for i, item := range items {
		var title any
		if r := asRow(item); r != nil {
			title, item = r["title"], r.get("text", "sentences", "paragraph_text")
		} else if pair, _ := item.([]any); len(pair) == 2 {
			title, item = pair[0], pair[1]
		}
		sentences, err := texts("", item)
		ok = ok && err == nil && item != nil
		paragraphs[i] = words(strings.Join(sentences, " "))
		if heading, _ := scalar(title); heading != "" {
			paragraphs[i] = heading + ": " + paragraphs[i]
		}
	}
	return strings.Join(paragraphs, "\n\n"), ok
}

// words returns s with single spaces between its words.
func words(s string) string { return strings.Join(strings.Fields(s), " ") }

// usualAnswers returns the columns that may hold r's answer. Where the likeliest is
// empty, a category or a model's reply must not stand in for it.
func usualAnswers(r row) []string {
	for _, name := range answerColumns {
		if _, present := r[name]; present {
			return slices.Concat([]string{name}, standIns)
		}
	}
	return answerColumns
}

func (p parser) readAnswers(r row, d *draft) (err error) {
	names := p.answer
	if names == nil {
		names = usualAnswers(r)
	}
	name, value := r.find(names...)
	if d.from.answer = name; name != "" && (slices.Contains(d.from.problem, name) || name == d.from.passage) {
		return fmt.Errorf("%q is the answer, so it cannot be shown as part of the problem", name)
	}
	aliases, aliasErr := r.texts("aliases")
	if object := asRow(value); object.get("text", "value") != nil { // SQuAD's and TriviaQA's
		value = object.get("text", "value")
		aliases, aliasErr = object.texts("aliases")
	}
	if items, isList := value.([]any); isList {
		d.listed = true
		for i, item := range items {
			if text := asRow(item).get("text"); text != nil {
				items[i] = text
			}
		}
	}
	if d.Gold.Answers, err = texts(name, value); err != nil || aliasErr != nil {
		return cmp.Or(err, aliasErr)
	}
	d.Gold.Answers, d.listed = append(d.Gold.Answers, aliases...), d.listed || aliases != nil
	d.Gold.Unanswerable = d.listed && d.Gold.Answers == nil || r.isTrue("unanswerable", "is_impossible", "meta.unanswerable", "meta.is_impossible")
	d.Problem.MayAbstain = r.isTrue("may_abstain", "meta.may_abstain")
	if name == "" && !d.Gold.Unanswerable && !p.ungraded {
		return r.lacks(names, "--answer-column")
	}
	if kind := d.Problem.Kind; name != "labels" && (kind == "" || kind == Label) {
		d.Problem.Labels, err = r.texts("labels", "meta.labels")
	}
	return err
}
