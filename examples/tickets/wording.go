package main

// In a request, one of each <this|that> is chosen, and each {slot} gets a word.
var teams = []struct {
	label    string
	aside    string // mentions the team's business, but asks nothing of it
	requests []string
}{
	{"billing", "The payment itself went through fine.", []string{
		"I was <charged|billed> twice for order {order}, {sum} each time.",
		"My <card|bank statement> shows {sum} from you on {day}, and I <don't know|have no idea> what it is for.",
		"<Could you send|I need> an invoice for {order} with our <VAT number|company name> on it.",
		"You promised me {sum} back <two weeks ago|last {day}>, but <nothing has reached my bank|the refund is still missing>.",
		"I cancelled in <March|June|October>, yet you <keep taking|still took> {sum} a month.",
		"The \"SAVE10\" discount is not on my receipt, so I paid <full price|too much> for the {item}.",
	}},
	{"shipping", "The last parcel arrived on time, by the way.", []string{
		"Order {order} was due on {day} and <still has not come|is nowhere to be seen>.",
		"Tracking says \"delivered\", but there is no {item} <at my door|in the mail room>.",
		"The courier left my {item} <in the rain|with the wrong neighbour> and the box is <crushed|torn open>.",
		"Can {order} go to <my office|my new flat|Zürich> instead? It has not been sent yet.",
		"My {item} has been stuck <at customs|in the depot> since {day}.",
		"Only one of the <two|three> boxes for {order} <turned up|was on the van>.",
	}},
	{"account", "I can log in without any trouble.", []string{
		"I <forgot|lost> my password, and the reset link <has expired|goes to an old address>.",
		"I am locked out after <too many|five> tries to sign in.",
		"Please <delete|close> my profile and everything that you hold about me.",
		"I have a new phone, so I no longer get the <two-factor|verification> codes.",
		"Someone signed in as me on {day} from <another country|a device that I do not own>.",
		"How do I change the <email address|user name> that I <log in|registered> with?",
	}},
	{"bug", "The app has otherwise been working well.", []string{
		"The app <crashes|freezes> whenever I open the {page} page.",
		"Since {day}'s update, the {page} screen is <blank|stuck on a spinner> in <Safari|Firefox|Chrome>.",
		"I get \"Error <500|502|E41>\" as soon as I <click Save|scroll down> on the {page} page.",
		"Searching for {item} <shows the same result ten times|throws me back to the home page>.",
		"The buttons on the {page} page <overlap|do nothing> on my <tablet|phone>.",
		"Exporting my {page} list gives <an empty file|garbled characters>; it worked last week.",
	}},
	{"feature", "I love the new wish list, too.", []string{
		"<It would be great|I would love it> if the {page} page had a <dark mode|print view>.",
		"Any plans to <offer the site in Español|add an API|make a watch app>?",
		"Could you add a way to <compare|bookmark> one {item} <and|with> another?",
		"Suggestion: let us <sort|filter> the {page} list by <date|colour|price>.",
		"I wish I could get a <text|weekly digest> when the {item} is back in stock.",
		"Our team would use you more if the {page} list could be <shared|synced with a calendar>.",
	}},
}

var (
	names      = []string{"Ada", "Björn", "Chloé", "Dev", "Emeka", "Fatima", "José", "Mei", "Sam", "Zoë"}
	items      = []string{"desk lamp", "backpack", "kettle", "monitor", "rain jacket", "keyboard", "yoga mat", "coffee grinder"}
	pages      = []string{"orders", "favourites", "reviews", "messages", "products"}
	days       = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday"}
	currencies = []string{"$", "€", "£"}
)
