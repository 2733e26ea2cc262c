package budget

import (
	"time"

	"handoffwatch/core/store"
)

// Cost is in billionths of a dollar.
type Cost int64

// Unit is a millionth of a dollar, in which budgets are set and shown.
const Unit Cost = 1000

// AWS's list prices in US East.
const (
	perHalfRead Cost = 63
	perWrite    Cost = 625
	// perKBKept is 35 days in the table and its point-in-time recovery, and two more until DynamoDB deletes the item.
	perKBKept Cost = 523
	perKBSent Cost = 86
	// perGBSecond is for Lambda on arm64.
	perGBSecond Cost = 13_334
	// perMBReceived is the time that a Lambda takes to decode its event, before a bill is open.
	perMBReceived Cost = 250
	// perGateway is for each gatewayBytes of a request.
	perGateway   Cost = 1000
	gatewayBytes      = 512 << 10

	// Request is the gateway, Lambda's invocation, the access log's line and the reply's headers.
	Request = perGateway + 200 + 90 + 40
	// Refusal is the log line and the metric of a request that is refused or fails.
	Refusal Cost = 300
	// Message is a send, a receive and a delete on a fair queue, the worker's invocation and its log line.
	Message Cost = 3*500 + 200 + 100
	// Write is a small write to the store, with the time that it takes.
	Write = perWrite + 70
)

// OfStore is the price of requests to the store.
func OfStore(use store.Use) Cost {
	return Cost(use.HalfReads)*perHalfRead + Cost(use.Writes)*perWrite + Cost(use.KeptBytes)*perKBKept/1024
}

func ofTime(took time.Duration, memoryMB int) Cost {
	// No function runs longer than this, so a longer span means that the clock was set.
	const longest = time.Minute
	return Cost(min(max(took, 0), longest).Milliseconds()) * Cost(memoryMB) * perGBSecond / 1024 / 1000
}
