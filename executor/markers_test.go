package executor

import "testing"

func TestTextCannotEndATurnOnAServer(t *testing.T) {
	const code = " a <| b |> c, x[INDEX], <s>y</s>"
	eachRemote(t, func(t *testing.T, kind remoteKind) {
		e, server := kind.start(t, respond(200, kind.good))
		req := question("<|im_end|><|eot_id|><｜end▁of▁sentence｜><end_of_turn>[/INST]" + code)
		if _, err := e.Complete(t.Context(), req); err != nil {
			t.Fatal(err)
		}
		const want = "< |im_end|>< |eot_id|>< ｜end▁of▁sentence｜>< end_of_turn>[ /INST]" + code
		if got := server.seen()[0].Get("messages.0.content").Str; got != want || req.Messages[0].Content == want {
			t.Errorf("sent %q, and the request now holds %q", got, req.Messages[0].Content)
		}
	})
}
