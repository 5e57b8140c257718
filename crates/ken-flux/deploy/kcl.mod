[package]
name = "ken-flux"
version = "0.1.0"
