# Total sea-level rise from a synthetic archive with fictional models. It needs no download.
#   climbrief run --configfile path/to/atlantic-sea-level.yaml

studies:
  atlantic-sea-level:
    title: North Atlantic coastal sea level
    place: the North Atlantic coast
    variable: sea_level # from zos and zostoga
    source:
      synthetic: {models: 12, members: 3, seed: 2, components: true}
    region: {lat: [35, 45], lon: [-80, -60]}
    scenarios: [ssp126, ssp245, ssp585]
    baseline: [1995, 2014]
    horizons: [2030, 2040, 2050, 2075, 2100]
    thresholds: [0.3, 0.5, 1.0] # metres above the baseline
