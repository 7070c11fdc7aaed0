package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"flowcanvas/env"
)

// metrics is what /metrics reports.
type metrics struct {
	http.Handler
	steps, rewards   prometheus.Histogram
	episodes, errors *prometheus.CounterVec
	tokens           prometheus.Counter
}

func newMetrics(connections func() int, paid func() int64) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "canvas_connections", Help: "Websockets and HTTP steps in progress."},
		func() float64 { return float64(connections()) })
	if paid != nil {
		with.NewCounterFunc(prometheus.CounterOpts{Name: "canvas_executor_tokens_paid_total", Help: "Executor tokens that the cache did not have."},
			func() float64 { return float64(paid()) })
	}
	return &metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		steps: with.NewHistogram(prometheus.HistogramOpts{
			Name: "canvas_step_seconds", Help: "Time that a step took.", Buckets: prometheus.ExponentialBuckets(1e-4, 4, 12)}),
		rewards: with.NewHistogram(prometheus.HistogramOpts{
			Name: "canvas_episode_reward", Help: "Rewards of ended episodes.", Buckets: prometheus.LinearBuckets(-1, 0.25, 9)}),
		episodes: with.NewCounterVec(prometheus.CounterOpts{Name: "canvas_episodes_total", Help: "Episodes, by why they ended."}, []string{"stop"}),
		errors:   with.NewCounterVec(prometheus.CounterOpts{Name: "canvas_errors_total", Help: "Errors sent to clients."}, []string{"code"}),
		tokens:   with.NewCounter(prometheus.CounterOpts{Name: "canvas_executor_tokens_total", Help: "Executor tokens used by ended episodes."}),
	}
}

func (m *metrics) ended(r env.Result) {
	m.episodes.WithLabelValues(string(r.Stop)).Inc()
	m.rewards.Observe(r.Parts.Reward)
	m.tokens.Add(float64(r.Cost.Tokens))
}
