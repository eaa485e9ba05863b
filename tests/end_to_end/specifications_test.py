"""A specification that makes no sense is refused at `create`, with what would be valid."""

REFUSED = {
    "--kind svm": ["auto", "lda", "qda", "rda", "pda", "fda", "mda", "efda", "glm"],
    "--kind lda --set alpha=0.5": ["alpha", "dimensions", "estimate"],
    "--kind lda --set dimensions=0": ["dimensions", "1"],
    "--kind qda --set dimensions=2": ["dimensions", "estimate"],
    "--kind qda --set outputs=coordinates": ["lda"],
    "--kind qda --feature x=poisson": ["normal", "categorical", "efda"],
    "--kind efda --feature x=weibull(shape=2,shape=3)": ["shape", "twice"],
    "--kind rda --set alpha=1.5": ["alpha", "0", "1"],
    "--kind rda --set gamma=nan": ["gamma", "0", "1"],
    "--kind pda --set penalty=lasso": ["signal", "ridge", "image"],
    "--kind pda --set lambda=-1": ["lambda", "0"],
    "--kind pda --set width=8": ["penalty=image"],
    "--kind fda --set basis=wavelet": ["radial", "polynomial", "spline"],
    "--kind fda --set degree=2 --set knots=3": ["polynomial", "spline"],
    "--kind fda --set degree=2.5": ["degree", "5"],
    "--kind mda --set subclasses=0": ["subclasses", "1"],
    "--kind glm --set response=gamma": ["multinomial", "gaussian", "poisson"],
    "--kind glm --set response=poisson --set smoothing=0.1": ["smoothing", "classes"],
    "--kind glm --set response=gaussian --set priors=uniform": ["priors"],
    "--kind efda --feature x=cauchy": ["weibull", "von_mises", "categorical"],
    "--kind efda --feature x=binomial": ["trials"],
    "--kind efda --feature x=weibull(shape=0)": ["shape", "50"],
    "--kind efda --feature x=weibull(scale=2)": ["scale", "shape"],
    "--kind efda --feature x=normal(variance=shared)": ["variance", "pooled"],
    "--kind efda --feature x=von_mises(period=0)": ["period"],
    "--set priors=equal": ["learned", "uniform"],
    "--set priors=a:0.7,b:0.7": ["at most 1"],
    "--set decision=best": ["highest", "cost", "draw"],
    "--set costs=a:3": ["TRUE>DECIDED:COST"],
    "--set outputs=odds": ["scores", "log_posteriors", "coordinates"],
}


def test_nonsense_is_refused_with_the_valid_choices(daemon):
    faults = {}
    for number, (spec, words) in enumerate(REFUSED.items()):
        result = daemon.efda("create", f"m{number}", *spec.split(), status=None)
        if result.status == 0 or not all(word in result.err for word in words):
            faults[spec] = result.err

    assert not faults
    assert daemon.status()["models"] == []
