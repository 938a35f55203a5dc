package main

import "github.com/agentfold/agentfold/gateway/server"

// extend adds what the gateway serves besides the model APIs.
func extend(*server.Gateway) {}
