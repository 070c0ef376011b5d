# Total sea-level rise at the Battery tide gauge, New York: CMIP6 ocean models, the IPCC's ice, land water and land
# motion, and the gauge's own record. See sea-level.md in the manual.

studies:
  new-york-sea-level:
    title: Sea-level rise at New York
    place: New York
    variable: sea_level
    source:
      # zos and zostoga over 38.5-42.5N, 73.5-68.5W. The file has no attributes.
      series:
        url: https://raw.githubusercontent.com/FrankaJes/Thesis_KNMI/665886d0131c25423ce3274e278b7f8d6e74a317/data_processed/dsMIPS_regions/ds_CMIP6_NY.nc
        sha256: 614d7385766c1821fe42ac847ebaa96d66e3dd0acf729e1095a9d965b488cb7f
      units: cm
      corrected: true # drift is removed already
      citation: CMIP6 regional sea level prepared by F. Jesse, KNMI
    scenarios: [ssp126, ssp245, ssp585]
    baseline: [1995, 2014]
    horizons: [[2041, 2059], [2081, 2099]] # centred on 2050 and 2090; zostoga ends in 2099
    thresholds: [0.5, 1.0] # metres
    components: # NASA's AR6 projection tool, for PSMSL gauge 12
      url: https://raw.githubusercontent.com/rms428/SLR-to-BI-4750/f13cf4cff921ed7cc914d24e18ea63923c5cca7b/data/ipcc_ar6_sea_level_projection_psmsl_id_12.xlsx
      sha256: 1ddcca6512e09c7ab7b69856c4f4dfb95c8c85c969dcd0c81d47f19f2b2cf82b
    observations:
      name: The Battery tide gauge
      instrument: tide_gauge
      path:
        url: https://raw.githubusercontent.com/JohannaHillebrand/global-connected-tide-gauge-station-clustering/0fb37cf5cc9718366a5093ae3b529dc12a178de3/data/rlr_annual/data/12.rlrdata
        sha256: 656c5d61b8210e6c089c694a4547ae35d4a468f8edf2c361604aa949c57412cf
    global_temperature:
      source:
        series:
          url: https://raw.githubusercontent.com/FrankaJes/Thesis_KNMI/665886d0131c25423ce3274e278b7f8d6e74a317/data_processed/dsMIPS_regions/ds_CMIP6_NY.nc
          sha256: 614d7385766c1821fe42ac847ebaa96d66e3dd0acf729e1095a9d965b488cb7f
        variable: GSAT
        units: K
        citation: CMIP6 regional sea level prepared by F. Jesse, KNMI
      observations: hadcrut5
    floods: # each day's highest water, 1920-2019
      path:
        url: https://raw.githubusercontent.com/dmr2/normal-gpd_mix/7b746930e4ca195559c42d41237f227054e2f695/data/dailymax_tide_atlantic_745a_1920-2019.tsv
        sha256: effc63e211ced2c3d89e8a2e700322be50fdbf8aa6849492f89c14e0bf9b8556
      column: Max_Tide
      units: mm
      citation: Tide gauge 745A of the University of Hawaii Sea Level Center, as daily maxima by D. Rasmussen
      datum: station datum # or another, with its height above this one: {name: NAVD88, height: 1.85 m}
      levels: {a made-up quay edge: 3.6 m}
    planning:
      life: [2030, 2105] # a quay for 75 years
      return_period: 100
      build: {horizon: [2041, 2059]}
      room: {horizon: [2081, 2099]}
      lead_time: 20 # years from deciding on an upgrade to finishing it
