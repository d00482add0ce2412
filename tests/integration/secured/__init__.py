"""What the tests of security to Kafka need: key stores, an identity provider and a broker."""
