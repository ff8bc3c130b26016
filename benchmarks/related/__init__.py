"""Related tables, beside a prototype of trailing windows, featuretools and getML's FastProp."""
