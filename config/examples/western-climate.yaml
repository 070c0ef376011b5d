# One brief of six studies: western North America's temperature and precipitation, by year, summer and winter, in CMIP6
# and the CRU record. The runs of precipitation are means over members, so they understate natural variability.
#   climbrief run --configfile path/to/western-climate.yaml

briefs:
  western-climate: # writes results/western-climate/
    title: The changing climate of western North America
    studies: [warmth, summer-warmth, winter-warmth, rain, summer-rain, winter-rain]

defaults: # for every study, unless it says otherwise
  place: western North America
  scenarios: [ssp126, ssp245, ssp585]
  baseline: [1991, 2010]
  horizons: [[2041, 2060], [2081, 2100]]
  variable: tas
  source: atlas
  region: {ar6: WNA}
  observations: &cru # named, for the studies of precipitation to start from
    path:
      url: https://raw.githubusercontent.com/bcgov/cmip6-NA-eval/425e5b5007b893ea3b4fbad753fe749d2f9655a8/data/ts.cru.mean.WNA.csv
      sha256: d4f108cac15529a629ef19a2f4b72aaf318bdbb56d9b8db03d8b8783760c0a33
    name: CRU TS
    column: Tave
    units: degC
    absolute: true
    citation: CRU TS (Climatic Research Unit), averaged by Mahony et al. (2022), doi:10.1002/joc.7566

studies:
  warmth:
    title: Temperature
    thresholds: [2, 3]
  summer-warmth:
    title: Summer temperature
    season: JJA
  winter-warmth:
    title: Winter temperature
    season: DJF

  rain: &rain
    title: Precipitation
    variable: pr
    region: null # these series are of the region already
    observations: {<<: *cru, column: PPT, units: mm}
    source: &runs
      series:
        url: https://raw.githubusercontent.com/bcgov/cmip6-NA-eval/425e5b5007b893ea3b4fbad753fe749d2f9655a8/data/ensmean.WNA.PPT_ann.csv
        sha256: 4f92b9a2a0f762cb5e57c6aaf90caf75db793321e2b6b88579af30181adbd692
      units: mm
      citation: CMIP6 means over each model's members, Mahony et al. (2022), doi:10.1002/joc.7566
  summer-rain:
    <<: *rain
    title: Summer precipitation
    season: JJA
    source:
      <<: *runs
      season: JJA
      series:
        url: https://raw.githubusercontent.com/bcgov/cmip6-NA-eval/425e5b5007b893ea3b4fbad753fe749d2f9655a8/data/ensmean.WNA.PPT_sm.csv
        sha256: ac0287da9429f34b235cd5697bbaa1db979239dc515fd311f1fa082eca6adf43
  winter-rain:
    <<: *rain
    title: Winter precipitation
    season: DJF
    source:
      <<: *runs
      season: DJF
      series:
        url: https://raw.githubusercontent.com/bcgov/cmip6-NA-eval/425e5b5007b893ea3b4fbad753fe749d2f9655a8/data/ensmean.WNA.PPT_wt.csv
        sha256: d544bbdc8b331d9ce96383695779e218c06743967f288ef79329e61b54786a2c
