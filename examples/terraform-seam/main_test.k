import ken
import systems

test_terraform_keeps_its_promises = lambda {
    assert ken.terraformFaults(systems.seam, _outputs) == []
}

test_a_removed_output_is_noticed = lambda {
    outputs = {name = output for name, output in _outputs if name != "vpc_id"}
    assert ken.terraformFaults(systems.seam, outputs) == ["`vpc_id` is missing"]
}

test_the_shop_cannot_read_the_password = lambda {
    assert "database_password" not in _network
}

test_every_dependency_exists = lambda {
    assert ken.unresolved([systems.network, systems.shop]) == []
}
