package dashboard

import (
	"context"
	"reflect"
	"sync"
	"time"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/session"
)

const (
	// cardRefresh is the polling interval for titles, URLs and dialogs, whose changes session.Host does not announce.
	cardRefresh = 500 * time.Millisecond
	// cardMinInterval is the least time between two updates, however busy the agents are.
	cardMinInterval = 100 * time.Millisecond
	titleTimeout    = 500 * time.Millisecond
	maxLabel        = 500
)

// sendCards sends all cards whenever one has changed.
func (w *watcher) sendCards() {
	changes, stop := w.host.Watch()
	defer stop()
	var sent []card
	for w.life.Err() == nil {
		if cards := w.cards(); !reflect.DeepEqual(cards, sent) {
			w.send(update{Cards: cards})
			sent = cards
		}
		_ = wait.Sleep(w.life, cardMinInterval)
		select {
		case <-changes:
		case <-time.After(cardRefresh):
		case <-w.life.Done():
		}
	}
}

func (w *watcher) cards() []card {
	ctx, cancel := context.WithTimeout(w.life, titleTimeout)
	defer cancel()
	sessions := w.host.Sessions()
	cards := make([]card, len(sessions))
	var asking sync.WaitGroup
	for i, s := range sessions {
		asking.Go(safe.Func(func() { cards[i] = cardOf(ctx, s) }))
	}
	asking.Wait()
	return cards
}

func cardOf(ctx context.Context, s *session.Session) card {
	c := card{SessionStatus: s.Status(ctx), Dialogs: map[int]dialog{}}
	for _, page := range s.Pages.All() {
		if open := page.Tab.Dialog(); open != nil {
			c.Dialogs[page.ID] = dialog{open.Type, s.Policy.Secrets.Mask(open.Message), text.Cut(s.Policy.Secrets.Mask(open.Default), maxLabel, "")}
		}
	}
	return c
}
