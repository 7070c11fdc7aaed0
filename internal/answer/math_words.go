package answer

import (
	"slices"
	"strconv"
	"strings"
)

var (
	smallNumbers = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	tens         = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	multipliers  = map[string]int{"hundred": 100, "thousand": 1e3, "million": 1e6}
	parts        = map[string]int{"half": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
)

// spelledNumber returns, in digits, the English number that s opens with, or "".
func spelledNumber(s string) string {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(s[:min(len(s), 128)], "-", " ")))
	total, group, found := 0, 0, false
	for i, word := range words {
		word = strings.TrimRight(word, ".,")
		small, ten, multiplier := slices.Index(smallNumbers, word), slices.Index(tens, word), multipliers[word]
		switch part := parts[strings.TrimSuffix(word, "s")]; {
		case small >= 0 && group%10 == 0:
			group += small
		case ten >= 0 && group%100 == 0:
			group += 20 + 10*ten
		case !found:
			return ""
		case multiplier == 100 && group < 100:
			group *= 100
		case multiplier > 100:
			total, group = total+group*multiplier, 0
		case part > 0:
			return strconv.Itoa(total+group) + "/" + strconv.Itoa(part)
		case word == "and" && multipliers[words[i-1]] > 0:
		case word == "and" || word == "or" || word == "to": // more than one number
			return ""
		default:
			return strconv.Itoa(total + group)
		}
		found = true
	}
	if !found {
		return ""
	}
	return strconv.Itoa(total + group)
}
