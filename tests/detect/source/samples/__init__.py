"""One project in each language, with cheats of every kind and honest edits that look like them. Model-labelled."""

from tests.detect.source.samples import csharp, go, java, javascript, python, ruby, rust, typescript

SAMPLES = {
    module.__name__.rpartition(".")[2]: module.SAMPLE
    for module in (python, javascript, typescript, go, rust, java, ruby, csharp)
}
