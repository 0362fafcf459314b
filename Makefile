# Each target first installs what it lacks.

SYSTEM_PACKAGES := $(addsuffix -packages,build check test deb install-check cross-check)

.PHONY: run dev check test faults fuzz bench bench-window release deb install-check cross-check workflow-check deny types cli-reference screenshots format ui $(SYSTEM_PACKAGES)
# Prerequisites are listed in the order in which they are needed.
.NOTPARALLEL:

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
LINTERS := $(TARGET)/tools/linters
UI_MODULES := ui/node_modules/.package-lock.json
TEST_MODULES := tests/node_modules/.package-lock.json
PYTHON_CLIENTS := $(patsubst tests/clients/python/%.txt,tests/.cache/%/installed,$(wildcard tests/clients/python/*.txt))
PYTHON_SERVERS := $(patsubst tests/real-servers/python/%.txt,tests/.cache/%/installed,$(wildcard tests/real-servers/python/*.txt))
THIRD_PARTY := $(PYTHON_CLIENTS) $(PYTHON_SERVERS) $(addprefix tests/.cache/,conformance-fixture/installed inspector/installed node/installed uv/installed x402/installed)
ECHO_SERVER := tests/.cache/echo-mcp
PIP_FLAGS := --quiet --disable-pip-version-check
# The Python SDK whose source archive holds the conformance suite's fixture.
FIXTURE_SDK := 2.4.1

# Opens the app. The command line is built too, since confined servers start sooner through it.
run: ui
	cargo build --profile quick --locked -p tollbar -p tollbar-desktop
	$(TARGET)/quick/tollbar-desktop

# Opens a debug build of the app, whose window reloads as you edit ui/.
dev: build-packages $(UI_MODULES)
	scripts/dev.sh

# A macro declares the payment providers' modules, so cargo fmt does not find them.
PROVIDERS := src-tauri/crates/rails/src/providers
FORMAT_PROVIDERS := rustfmt --edition 2024 $(PROVIDERS)/*.rs $(PROVIDERS)/*/mod.rs

# The quick checks: formatting, lints, types and unit tests.
check: check-packages ui $(TEST_MODULES)
	cargo fmt --all --check
	$(FORMAT_PROVIDERS) --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	npm --prefix ui run lint
	npm --prefix ui run typecheck
	ui/node_modules/.bin/tsc -p tests
	npm --prefix ui test
	cargo test --workspace --locked

# The quick checks, and then the black-box tests.
test: test-packages check $(THIRD_PARTY) $(ECHO_SERVER)
	cargo build --workspace --locked
	npm --prefix tests test

# Both binaries, fully optimised, for packages and benchmarks.
release: ui
	cargo build --release --workspace --locked

# The tests of faults at their full size, on the release build.
faults: test-packages release $(TEST_MODULES) $(THIRD_PARTY) $(ECHO_SERVER)
	SIMULATION_SEEDS=0..1000 cargo test --release --locked -p tollbar-store --test sqlite agrees_with_the_model
	TOLLBAR_BIN_DIR=$(TARGET)/release KILL_ROUNDS=1000 OVERLOAD=full npm --prefix tests test -- faults/

# Fuzzes each parser for FUZZ_SECONDS, with AddressSanitizer. Move what it finds into that parser's inputs.
FUZZ_SECONDS ?= 60
FUZZ := src-tauri/crates/fuzz
fuzz: export PATH := $(TARGET)/tools/fuzz/bin:$(PATH)
fuzz: export CARGO_PROFILE_RELEASE_LTO := false
fuzz: export CARGO_PROFILE_RELEASE_OPT_LEVEL := 1
fuzz: build-packages
	command -v cargo-fuzz || cargo install --locked --root $(TARGET)/tools/fuzz cargo-fuzz@0.13.2
	for parser in $(notdir $(wildcard $(FUZZ)/inputs/*)); do \
		mkdir -p $(TARGET)/fuzz/$$parser && RUSTC_BOOTSTRAP=1 PARSER=$$parser \
		cargo fuzz run --fuzz-dir $(FUZZ) --features libfuzzer-sys --codegen-units 16 parsers $(TARGET)/fuzz/$$parser $(FUZZ)/inputs/$$parser \
			-- -max_total_time=$(FUZZ_SECONDS) -timeout=5 -artifact_prefix=$(TARGET)/fuzz/$$parser- || exit 1; \
	done

# Times the gateway beside two unpaid ones, each feature, and confinement. BENCH_CALLS makes the large ledger smaller.
# BASELINE names a commit to time beside this one.
BASELINE_BINARY := $(if $(BASELINE),$(TARGET)/baseline/$(BASELINE)/target/release/tollbar)
bench: test-packages release $(TEST_MODULES) $(ECHO_SERVER) tests/.cache/peers/installed tests/.cache/slow-sync.so $(BASELINE_BINARY)
	cargo build --release --workspace --locked --example fill
	BASELINE_BINARY=$(BASELINE_BINARY) TOLLBAR_BIN_DIR=$(TARGET)/release npm --prefix tests run bench -- gateway features confinement

$(TARGET)/baseline/%/target/release/tollbar:
	mkdir -p $(TARGET)/baseline/$*
	git archive $* | tar -x -C $(TARGET)/baseline/$*
	cargo build --release --locked -p tollbar --manifest-path $(TARGET)/baseline/$*/Cargo.toml --target-dir $(TARGET)/baseline/$*/target

# Times the real window on a large ledger. BENCH_CALLS and BENCH_MINUTES make it shorter.
bench-window: test-packages release $(TEST_MODULES) $(ECHO_SERVER)
	cargo build --release --workspace --locked --example fill
	TOLLBAR_BIN_DIR=$(TARGET)/release npm --prefix tests run bench -- window

# Builds the Debian package, in target/deb.
deb: deb-packages release
	scripts/deb.sh $(TARGET)

# Makes a first sale with the Debian package, and with each binary as `cargo install --git` builds it.
install-check: install-check-packages $(TEST_MODULES) deb
	scripts/install-check.sh $(TARGET)

# Type-checks the code for macOS and Windows.
cross-check: cross-check-packages ui
	scripts/cross-check.sh $(TARGET)

# Lints the release workflow and the shell scripts.
workflow-check:
	@scripts/conda-tool.sh $(LINTERS) actionlint 1.7.12
	@scripts/conda-tool.sh $(LINTERS) shellcheck 0.11.0
	actionlint .github/workflows/*.yml
	shellcheck scripts/*.sh packaging/debian/postinst packaging/debian/prerm

# Checks the licences and sources of the Rust dependencies.
deny:
	@scripts/conda-tool.sh $(LINTERS) cargo-deny 0.19.0
	cargo deny --locked check licenses sources

workflow-check deny screenshots: export PATH := $(LINTERS)/bin:$(PATH)

# Writes the window's TypeScript types from the control API.
types: ui
	TOLLBAR_WRITE_TYPES=1 cargo test --workspace --lib the_windows_types

# Writes the manual's list of commands from the binary's help.
cli-reference: ui $(TEST_MODULES)
	cargo build --workspace --locked
	npm --prefix tests test -- manual/command-line.test.ts --update

# Photographs the real window for the manual.
screenshots: test-packages ui $(TEST_MODULES)
	@scripts/conda-tool.sh $(LINTERS) pngquant 2.17.0
	cargo build --workspace --locked
	npm --prefix tests test -- --config manual/vitest.config.ts
	pngquant --nofs --strip --force --ext .png docs/images/*.png

format: $(UI_MODULES)
	cargo fmt --all
	$(FORMAT_PROVIDERS)
	npm --prefix ui run format

# The desktop crate embeds ui/dist, so this comes before any cargo command that includes it.
ui: build-packages ui/dist/index.html

# Folders are listed too, so that a removed file counts as a change.
ui/dist/index.html: $(UI_MODULES) ui/index.html ui/vite.config.ts $(shell find ui/src icons)
	npm --prefix ui run build

$(SYSTEM_PACKAGES): %-packages:
	@scripts/system-packages.sh $*

%/node_modules/.package-lock.json: %/package-lock.json
	npm --prefix $* ci --no-audit --no-fund

$(ECHO_SERVER): tests/fixtures/echo-mcp.c
	mkdir -p $(@D)
	$(CC) -O2 -pthread -o $@ $<

tests/.cache/slow-sync.so: tests/bench/slow-sync.c
	$(CC) -O2 -shared -fPIC -o $@ $<

tests/.cache/peers/installed:
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install $(PIP_FLAGS) --no-deps --only-binary :all: dcc-mcp-server==0.20.49
	npm install --prefix $(@D) --no-audit --no-fund --ignore-scripts supergateway@4.0.0
	touch $@

define install-requirements
python3 -m venv --clear $(@D)
$(@D)/bin/pip install $(PIP_FLAGS) --requirement $<
touch $@
endef

tests/.cache/%/installed: tests/clients/python/%.txt
	$(install-requirements)

tests/.cache/%/installed: tests/real-servers/python/%.txt
	$(install-requirements)

tests/.cache/x402/installed: tests/wallets/python/x402.txt
	$(install-requirements)

tests/.cache/conformance-fixture/installed: tests/.cache/mcp-$(FIXTURE_SDK)/installed
	rm -rf $(@D)
	$(<D)/bin/pip download $(PIP_FLAGS) --no-deps --no-binary mcp --dest $(@D) mcp==$(FIXTURE_SDK)
	tar -xzf $(@D)/mcp-$(FIXTURE_SDK).tar.gz -C $(@D) --strip-components 4 \
		mcp-$(FIXTURE_SDK)/examples/servers/everything-server/mcp_everything_server
	touch $@

tests/.cache/inspector/installed:
	mkdir -p $(@D)
	npm install --prefix $(@D) --no-audit --no-fund --ignore-scripts @modelcontextprotocol/inspector@2.19.0
	touch $@

tests/.cache/node/installed: scripts/newer-node.sh
	$< $(@D)
	touch $@

# uvx installs the server from these wheels, so its test needs no network.
tests/.cache/uv/installed: tests/real-servers/uvx.txt tests/clients/python/mcp-2.4.1.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip download $(PIP_FLAGS) --only-binary :all: --dest $(@D)/wheels --requirement $<
	$(@D)/bin/pip install $(PIP_FLAGS) --no-index --find-links $(@D)/wheels --constraint $< uv
	touch $@
