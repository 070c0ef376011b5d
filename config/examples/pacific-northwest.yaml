# Warming of the US Pacific Northwest in CMIP5, calibrated against NOAA's record for the Northwest climate region
# and the global record, by period and by warming level.
#   climbrief run --configfile path/to/pacific-northwest.yaml

studies:
  pacific-northwest:
    title: Pacific Northwest warming
    place: the Pacific Northwest
    variable: tas
    source:
      series:
        url: https://raw.githubusercontent.com/Ouranosinc/xclim-testdata/e9097a8d5167d5c0f48c772a14f63f0362f569d3/data/uncertainty_partitioning/cmip5_tas_pnw_mon.nc
        sha256: eeb48765fd430186f3634e7f779b4be45ab3df73e806a4cbb743fefb13279398
      units: K
      scenario: scen
      member: run
      citation: CMIP5 regional means, as distributed with xclim-testdata by Ouranos (MIT)
    scenarios: [rcp26, rcp45, rcp60, rcp85]
    baseline: [1981, 2010]
    horizons: [[2041, 2060], [2080, 2099]]
    warming_levels: [1.5, 2, 3]
    thresholds: [2, 3, 4]
    observations:
      path:
        url: https://raw.githubusercontent.com/RuohanLiu1021/is477-course-project/c6862a7e6a7fe49821d2d34b9df01564a5985334/data/raw/climdiv-tmpcst-v1.0.0-20250905
        sha256: 6ba41bbd56ff7d8c686e8fef976517695072c0abcae9a39c96ff8a140dbde089
      select: {area: 108} # the Northwest
    global_temperature:
      source:
        series:
          url: https://raw.githubusercontent.com/Ouranosinc/xclim-testdata/e9097a8d5167d5c0f48c772a14f63f0362f569d3/data/uncertainty_partitioning/cmip5_tas_global_mon.nc
          sha256: 41ba79a43bab169a0487e3f3f66a68a699bef9355a13e26a87fdb65744555cb5
        units: K
        scenario: scen
        member: run
        citation: CMIP5 global means, as distributed with xclim-testdata by Ouranos (MIT)
      observations: hadcrut5
