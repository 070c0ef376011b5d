# The demo: a real study from the built-in data, and one of a synthetic archive. Neither needs a download.
# Every setting is in the manual's settings.md: `climbrief --help` says where.
# Paths start from the working directory.

studies:
  western-north-america: # writes results/western-north-america/
    title: Warming in western North America
    variable: tas
    source: atlas # built in: CMIP6 over the IPCC's regions. For another, try: climbrief init --at LAT,LON
    region: {ar6: WNA}
    map: {ar6: land} # or ocean, or a list
    baseline: [1995, 2014]
    horizons: [[2041, 2060], [2081, 2100]] # windows, or single years
    thresholds: [2, 3, 4] # °C above the baseline

  northwest-warming: # fictional models, to show how an archive of NetCDF files is read
    title: Pacific Northwest warming
    place: the Pacific Northwest
    variable: tas # tas, pr, sea_level, or another CF variable
    # For your own data, use one of:
    #   source: {archive: path/to/CMIP6}
    #   source: {series: runs.csv, units: degC}   # columns scenario,model,member,year,value
    source:
      synthetic: {models: 12, seed: 1}
    region: {lat: [42, 49], lon: [-125, -111]} # or global, {ar6: WNA}, {file: basin.geojson}
    scenarios: [ssp245]
    baseline: [1980, 2010]
    horizons: [2050, 2100]
    thresholds: [2, 3, 4]
    coverage: 0.9
    # A synthetic source brings its own observations. With real data, add:
    #   observations: {path: observed.csv, units: degC}   # columns year,value
