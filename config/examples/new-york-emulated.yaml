# Sterodynamic sea level at New York, with SSP3-7.0 emulated from global temperature: the source has no run of it.
# Needs the `emulator` extra. See emulator.md in the manual.

studies:
  new-york-emulated:
    title: Sea level at New York, with an emulated scenario
    place: New York
    variable: sea_level
    source:
      series:
        url: https://raw.githubusercontent.com/FrankaJes/Thesis_KNMI/665886d0131c25423ce3274e278b7f8d6e74a317/data_processed/dsMIPS_regions/ds_CMIP6_NY.nc
        sha256: 614d7385766c1821fe42ac847ebaa96d66e3dd0acf729e1095a9d965b488cb7f
      units: cm
      corrected: true
      citation: CMIP6 sea level near New York, prepared by F. Jesse, KNMI
    horizons: [2050, [2080, 2099]] # the runs end in 2099
    thresholds: [0.3, 0.5]
    emulator:
      scenarios: [ssp370]
    global_temperature: # drives the emulator
      source:
        series:
          url: https://raw.githubusercontent.com/Ouranosinc/xscen/aaf318b071bb0c8b24fa2caeec7982e449ebd9b9/src/xscen/data/IPCC_annual_global_tas.nc
          sha256: 527b57fb4e2a2d131832ee6b4c7043ad6373ff20eee260a39431943ba7dbe695
        units: degC
        model: source
        scenario: experiment
        select: {mip_era: CMIP6}
        citation: CMIP6 global temperature from the IPCC Atlas, through Ouranos xscen
