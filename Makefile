# Without cgo, programs are static: they start faster and run on any host.
export CGO_ENABLED = 0

.PHONY: run test race install

run:
	go run ./launcher/gorun -n 8 ./apps/identify

# One package at a time: ranks that poll slow each other's jobs down.
test:
	go test -p 1 ./...

race:
	CGO_ENABLED=1 go test -p 1 -race -short ./...

install:
	go install ./launcher/gorun
