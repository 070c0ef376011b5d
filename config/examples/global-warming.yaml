# Global warming in CMIP6, calibrated against HadCRUT5.
#   climbrief run --configfile path/to/global-warming.yaml

studies:
  global-warming:
    title: Global warming
    place: the globe
    variable: tas
    source:
      series:
        url: https://raw.githubusercontent.com/Ouranosinc/xscen/aaf318b071bb0c8b24fa2caeec7982e449ebd9b9/src/xscen/data/IPCC_annual_global_tas.nc
        sha256: 527b57fb4e2a2d131832ee6b4c7043ad6373ff20eee260a39431943ba7dbe695
      scenario: experiment
      model: source
      select: {mip_era: CMIP6}
      citation: CMIP6 global means from the IPCC WGI Atlas, as distributed with xscen by Ouranos (Apache-2.0)
    scenarios: [ssp126, ssp245, ssp370, ssp585]
    baseline: [1995, 2014]
    horizons: [[2041, 2060], [2081, 2100]]
    thresholds: [1, 2, 3]
    observations:
      path:
        url: https://raw.githubusercontent.com/ClimateIndicator/anthropogenic-warming-assessment/1a3ebbf5eddaa05908e5f82d987df7185c163095/attribution_methods/GlobalWarmingIndex/data/Temp/HadCRUT/HadCRUT.5.0.2.0.analysis.summary_series.global.annual.csv
        sha256: 9d61faee710309e19f0792375c2e95fa1cafd0f91155dae7fff843cda671e5e3
