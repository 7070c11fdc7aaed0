package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"flowcanvas/server"
)

// serveChat offers the job as a chat model until it is told to stop.
func (a *answering) serveChat(c *cli.Context) error {
	reading, err := a.fileOptions(c)
	if err != nil {
		return asUsage(err)
	}
	at, err := a.bind(c)
	if err != nil {
		return err
	}
	defer at.close()
	if err := a.start(at.ctx, c, nil); err != nil {
		return err
	}
	chat, err := server.NewChat(server.ChatConfig{
		Answer: a.job.Answer, Reading: reading, Workers: a.limits.Concurrency, Queue: a.queue, Timeout: a.timeLimit,
		Limits: a.serverLimits, Access: at.access, Paid: a.world.cache.Paid, Log: at.log,
	})
	if err != nil {
		return err
	}
	url := at.url() + "/v1"
	at.log.Info("listening", "url", url, "executor", a.executor, "token", at.access.Token != "")
	if a.json {
		err = printJSON(map[string]any{"url": url})
	} else {
		_, err = fmt.Println("The chat model is at", url)
	}
	if err != nil {
		return err
	}
	return chat.Serve(at.ctx, at.listener)
}
