# Installing the command, and packing it for other machines.

PREFIX ?= $(HOME)/.local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST_FLAGS ?= -trimpath

# The last v1.2.3 tag, else the commit, else a word for a source tree with no git.
described = $(shell git describe --tags --match 'v[0-9]*' --always --dirty 2>/dev/null)
VERSION ?= $(if $(described),$(patsubst 0.0.0-gv%,%,0.0.0-g$(described)),0.0.0-dev)

build_release = CGO_ENABLED=0 go build -buildvcs=false -ldflags '-s -w -X handoffwatch/scripts/handoffwatch/internal/frame.version=$(VERSION)'
# Not every shell expands the ~ of PREFIX=~/opt.
install_dir = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))/bin

.PHONY: install dist

install: ## Install the command as PREFIX/bin/handoffwatch (PREFIX is ~/.local)
	@mkdir -p "$(install_dir)"
	$(build_release) -o "$(install_dir)/" ./scripts/handoffwatch
	@echo "Installed handoffwatch $(VERSION) in $(install_dir)"
	@case ":$$PATH:" in *":$(install_dir):"*) ;; *) echo "Add that folder to your PATH.";; esac

dist: ## Pack the command for PLATFORMS into dist/, with checksums
	@set -e; mkdir -p dist; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; archives=; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=handoffwatch_$(VERSION)_$${os}_$$arch; \
		mkdir "$$stage/$$name"; \
		GOOS=$$os GOARCH=$$arch $(build_release) $(DIST_FLAGS) -o "$$stage/$$name/" ./scripts/handoffwatch; \
		cat README.md docs/command.md > "$$stage/$$name/handoffwatch.md"; \
		(cd "$$stage/$$name" && COPYFILE_DISABLE=1 tar -czf "../$$name.tar.gz" *); \
		mv "$$stage/$$name.tar.gz" dist/; archives="$$archives $$name.tar.gz"; echo "dist/$$name.tar.gz"; \
	done; \
	if command -v sha256sum >/dev/null; then sum=sha256sum; else sum="shasum -a 256"; fi; \
	(cd dist && $$sum $$archives > handoffwatch_$(VERSION)_checksums.txt); echo dist/handoffwatch_$(VERSION)_checksums.txt
