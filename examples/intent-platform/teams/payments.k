import platform

payments = [
    # Billing tells orders when a payment settles, so the two call each other.
    platform.App {
        team = "payments"
        name = "billing"
        image = "registry.example.com/payments/billing:5.0.2"
        calls = ["shop/orders"]
        accepts = ["shop/orders"]
    }
]
