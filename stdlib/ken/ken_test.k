import runtime

_text = Field {type = "string"}

_seam = lambda promises: {str:Field}, requires: {str:Field} -> Seam {
    Seam {producer = "a", consumer = "b", promises = promises, requires = requires}
}

test_values_that_fit = lambda {
    fields = {
        id = Field {type = "string", pattern = "^vpc-"}
        port = Field {type = "number"}
        ratio = Field {type = "number"}
        public = Field {type = "bool"}
        zones = Field {type = "list", of = "string"}
        sizes = Field {type = "map", of = "number"}
        note = Field {type = "string", optional = True}
        extra = Field {type = "any"}
    }
    values = {id = "vpc-1", port = 0, ratio = 0.5, public = False, zones = [], sizes.small = 1, extra = [1]}
    assert faults(fields, values) == []
}

test_values_that_do_not_fit = lambda {
    names = Field {type = "list", of = "string", pattern = "^a"}
    assert faultOf(_text, None) == "is missing"
    assert faultOf(_text, 1) == "must be a string, but is a number"
    assert faultOf(Field {type = "number"}, True) == "must be a number, but is a bool"
    assert faultOf(names, ["a", {}]) == "must hold only strings, but holds a map"
    assert faultOf(names, ["a", "b"]) == "must match ^a"
    assert faults({id = _text}, {}) == ["`id` is missing"]
}

test_a_promise_must_cover_the_need = lambda {
    listed = Field {type = "list"}
    assert shortfallOf(_text, listed) == "is promised as string, but required as list"
    assert shortfallOf(listed, listed | {of = "bool"}) == "is promised to hold any, but required to hold bool"
    assert shortfallOf(_text | {optional = True}, _text) == "is only optional"
    assert shortfallOf(_text | {sensitive = True}, _text) == "is sensitive, but would not be treated so"
    assert shortfalls({}, {id = _text | {optional = True}}) == []
    refusal = runtime.catch(lambda {
        _seam({}, {id = _text})
    })
    assert "a does not promise what b requires: `id` is not promised" in refusal
}

test_the_consumer_gets_only_what_it_requires = lambda {
    outputs = {id.value = "vpc-1", name.value = "main", other.value = 1}
    assert fromTerraform(_seam({id = _text, name = _text}, {id = _text}), outputs) == {id = "vpc-1"}
}

test_terraform_must_keep_every_promise = lambda {
    seam = _seam({id = _text, name = _text}, {id = _text | {pattern = "^vpc-"}})
    assert terraformFaults(seam, {id.value = "vpc-1"}) == ["`name` is missing"]
    assert terraformFaults(seam, {id.value = "x", name.value = "x"}) == ["`id` must match ^vpc-"]
    assert terraformFaults(seam, {id = "vpc-1"}) == ["`id` is not as `terraform output -json` writes an output"]
    exposed = {id.value = "vpc-1", name = {value = "x", sensitive = True}}
    assert terraformFaults(seam, exposed) == ["`name` is sensitive, but not promised so"]
}

test_dependencies_name_other_components = lambda {
    web = Component {name = "web", runtimeDependencies = ["db"], testDependencies = ["mail"]}
    assert unresolved([web, Component {name = "db"}]) == ["web needs mail, which is no component"]
    refusal = runtime.catch(lambda {
        Component {name = "web", testDependencies = ["web"]}
    })
    assert "web cannot depend on itself" in refusal
}

schema _Route:
    name: str
    weight?: int
    _helper = 1

test_a_custom_list_is_merged_by_the_key_that_is_given = lambda {
    base = {apiVersion = "a.io/v1", routes = [_Route {name = "a"}, _Route {name = "b", weight = 1}]}
    patch = {routes = [{name = "a", weight = 2}]}
    assert strategicMerge(base, patch).routes == patch.routes
    routes = strategicMerge(base, patch, {routes = "name"}).routes
    assert routes[0] == {name = "a", weight = 2} and routes[1].name == "b"
}

test_an_item_can_be_replaced = lambda {
    base = {volumes = [{name = "a", emptyDir = {}}]}
    patch = {volumes = [{name = "a", "$patch" = "replace", secret.secretName = "b"}]}
    assert strategicMerge(base, patch) == {volumes = [{name = "a", secret.secretName = "b"}]}
}

test_a_patch_that_cannot_be_followed_is_refused = lambda {
    assert "needs its `name`" in runtime.catch(lambda {
        strategicMerge({}, {containers = [{image = "a"}]})
    })
    assert "does not know" in runtime.catch(lambda {
        strategicMerge({}, {"$retainKeys" = ["a"]})
    })
}
