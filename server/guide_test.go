package server

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"flowcanvas/guide"
)

func TestObservationsCarryAGuidesAdvice(t *testing.T) {
	g := guide.Expert()
	c := start(t, says("Answer: 42"), func(c *Config) { c.Env = c.Env.WithAdvisor(guide.New(&g, guide.Defaults(), nil)) }).dial(t)
	expect(t, c.ask("reset", nil), "data.observation.text", `\nadvice: add Custom. Solve first.`, "data.observation.advised", `["add Custom"]`)
	c.step("add Custom")
	expect(t, c.step("default"), "data.observation.advised", `["if Verify Revise"]`)
	expect(t, c.step("finish"), "data.observation.result.guide", g.Hash(), "data.observation.stop", "finished")
}

func TestAGuidanceOutageFailsTheReset(t *testing.T) {
	g, down := guide.Skeleton(), model(func(context.Context) (string, error) { return "", errors.New("down") })
	s := start(t, says("Answer: 42"), func(c *Config) {
		c.Env = c.Env.WithAdvisor(guide.New(&g, guide.Settings{Model: "openai:m", Hops: 1, Window: 1}, down))
	})
	c := s.dial(t)
	expect(t, c.ask("reset", nil), "data.code", executionError, "data.message", "guidance: down")
	expect(t, c.step("add Custom"), "data.message", "the episode is over")
	if status, _ := s.request(t, "POST", "/reset", "{}"); status != http.StatusBadGateway {
		t.Errorf("status %d", status)
	}
}
