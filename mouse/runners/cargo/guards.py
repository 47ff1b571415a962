"""For a command that starts `cargo test`, or may."""

# Outside CI, insta writes a `.snap.new` file beside each snapshot that differs.
KEEP_SNAPSHOTS = {"INSTA_UPDATE": "no"}
