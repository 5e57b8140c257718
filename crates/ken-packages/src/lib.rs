//! Fetches, verifies, stores and publishes KCL packages.
