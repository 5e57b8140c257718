schema Component:
    """A part of a system: what it takes, what it gives, and which others it needs."""
    name: str
    description?: str
    inputs: {str:Field} = {}
    outputs: {str:Field} = {}
    # The components without which it cannot run, by name.
    runtimeDependencies: [str] = []
    # Those that only its tests need.
    testDependencies: [str] = []

    _dependencies = runtimeDependencies + testDependencies

    check:
        name not in _dependencies, "${name} cannot depend on itself"
        isunique(_dependencies), "${name} names a dependency twice: its tests have the runtime ones already"

unresolved = lambda components: [Component] -> [str] {
    """A sentence for each dependency that is not among `components`."""
    names = [component.name for component in components]
    needs = [[it.name, other] for it in components for other in it.runtimeDependencies + it.testDependencies]
    ["${need[0]} needs ${need[1]}, which is no component" for need in needs if need[1] not in names]
}
