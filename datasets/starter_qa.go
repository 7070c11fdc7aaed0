package datasets

import "fmt"

// A passage is a few sentences, and questions that one of its slots answers.
type passage struct {
	text      string
	questions [][2]string // the question and its answer
}

var passages = []passage{
	{"{name} <was born|grew up> in {city} and moved to {city2} in {year}. {name} now works there as a {job}.", [][2]string{
		{"Which city <is {name} originally from|did {name} leave>?", "{city}"},
		{"<Where|To which city> did {name} move?", "{city2}"},
		{"<When|In which year> did {name} move?", "{year}"},
		{"What is {name}'s <job|profession>?", "{job}"},
	}},
	{"{name} <has|owns> a {pet} <called|named> {petname}. {name2}, who lives next door, has a {pet2} <called|named> {petname2}.", [][2]string{
		{"What is the name of <{name}'s pet|the {pet}>?", "{petname}"},
		{"What is the {pet2} called?", "{petname2}"},
		{"Who <owns|has> the {pet2}?", "{name2}"},
		{"What kind of animal is {petname}?", "{pet}"},
	}},
	{"The {building} in {town} was <built|completed> in {year} and restored in {year2}. Its walls are made of {material}.", [][2]string{
		{"<When|In which year> was the {building} restored?", "{year2}"},
		{"What are the walls made of?", "{material}"},
		{"<Where|In which town> is the {building}?", "{town}"},
	}},
	{"{name} plays the {instrument} and {name2} plays the {instrument2}. They <practise|rehearse> together every {day} in {town}.", [][2]string{
		{"<What|Which> instrument does {name2} play?", "{instrument2}"},
		{"Who plays the {instrument}?", "{name}"},
		{"On which day do they meet?", "{day}"},
	}},
	{"On {day}, {name} <travelled|went> from {city} to {city2} by {vehicle}. {name2} followed on {day2} by {vehicle2}.", [][2]string{
		{"<How|By what means> did {name2} travel?", "{vehicle2}"},
		{"Which city did {name} travel to?", "{city2}"},
		{"On which day did {name} <travel|set off>?", "{day}"},
		{"Who went by {vehicle}?", "{name}"},
	}},
	{"{name} <left|put> the {object} in the {room} and the {object2} in the {room2}. Then {name} went out to meet {name2}.", [][2]string{
		{"Where are the {object}?", "{room}"},
		{"What is in the {room2}?", "{object2}"},
		{"Who did {name} go to meet?", "{name2}"},
	}},
	{"{name} studied {subject} in {city}, while {name2} studied {subject2} in {city2}. Both <graduated|finished> in {year}.", [][2]string{
		{"<What|Which subject> did {name} study?", "{subject}"},
		{"<Where|In which city> did {name2} study?", "{city2}"},
		{"Who studied {subject2}?", "{name2}"},
	}},
	{"{town} is <known|famous> for its {crop}, and nearby {town2} for its {crop2}. The two towns hold a joint fair every {month}.", [][2]string{
		{"What is {town2} known for?", "{crop2}"},
		{"Which town is known for {crop}?", "{town}"},
		{"<When|In which month> is the fair?", "{month}"},
	}},
	{"The {team} <beat|defeated> the {team2} in the {year} final, which was played in {city}. {name} scored the winning goal.", [][2]string{
		{"<Who|Which team> won the final?", "{team}"},
		{"Which team lost the final?", "{team2}"},
		{"Where was the final <played|held>?", "{city}"},
		{"Who scored the winning goal?", "{name}"},
	}},
	{"At lunch on {day}, {name} <ordered|chose> {food} and {name2} <ordered|had> {food2}. {name3} arrived late and paid the bill.", [][2]string{
		{"What did {name2} <eat|order>?", "{food2}"},
		{"Who <wanted|ordered> {food}?", "{name}"},
		{"Who <paid|paid for lunch|was late>?", "{name3}"},
	}},
	{"{name} bought a {colour} {goods} and a {colour2} {goods2} in {town}. The {goods} was a <gift|present> for {name2}.", [][2]string{
		{"What colour was the {goods2}?", "{colour2}"},
		{"Who was the {goods} for?", "{name2}"},
		{"Where did {name} <shop|buy them>?", "{town}"},
	}},
}

func passageTask(d draw) (Task, string) {
	family := d.IntN(len(passages))
	p, chosen := passages[family], slots{}
	question := pick(d, p.questions)
	text := d.fill(p.text+"\n"+question[0], chosen)
	// The key leaves out the question, so no passage is in two splits.
	return Task{Problem: Problem{Kind: QA, Text: text}, Gold: Gold{Answers: []string{d.fill(question[1], chosen)}}}, fmt.Sprint(family, chosen)
}
