"""The large encoder, whose training fixes the sense space."""
