package view

import (
	"sort"

	"github.com/tidwall/gjson"
)

// readStep visits the lines of one step, in a log that has its steps in order,
// and counts the damaged ones among them.
func readStep[Line any](f Folder, name string, want int, visit func(Line)) (damaged int, err error) {
	err = f.readLog(name, func(log logFile) error {
		start, err := log.seekStep(want)
		if err != nil {
			return err
		}
		return log.scan(start, func(_ int64, text []byte) error {
			var line Line
			sound, err := decodeLine(text, &line)
			switch step := int(gjson.GetBytes(text, "step").Int()); {
			case err != nil:
				return err
			case !sound || step < want:
				damaged++
			case step > want:
				return errEnough
			default:
				visit(line)
			}
			return nil
		})
	})
	return damaged, err
}

// seekStep returns where the lines of earlier steps end. Steps are in order, so it
// bisects the file, and takes the same time however long the run is.
func (l logFile) seekStep(want int) (start int64, err error) {
	sort.Search(int(l.size), func(offset int) bool {
		earlier := false
		// A line that starts before offset is cut, and so is passed over like a damaged one.
		failure := l.scan(int64(offset), func(at int64, line []byte) error {
			step := gjson.GetBytes(line, "step")
			if !step.Exists() || !gjson.ValidBytes(line) {
				return nil
			}
			if earlier = step.Int() < int64(want); earlier {
				start = at + int64(len(line))
			}
			return errEnough
		})
		if failure != nil {
			err = failure
		}
		return !earlier
	})
	return start, err
}
