import platform

shop = [
    platform.App {
        team = "shop"
        name = "web"
        image = "registry.example.com/shop/web:2.4.1"
        replicas = 3
        host = "shop.example.com"
        calls = ["shop/orders"]
        secrets = {STRIPE_KEY = "payments/publishable-key"}
    }
    platform.App {
        team = "shop"
        name = "orders"
        image = "registry.example.com/shop/orders:1.9.0"
        calls = ["payments/billing"]
        accepts = ["shop/web", "payments/billing"]
        secrets = {DATABASE_URL = "shop/orders-database"}
    }
]
