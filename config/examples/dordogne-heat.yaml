# Days over 30 °C and 35 °C at one place in the Dordogne, from 18 CMIP6 models adjusted to a daily reanalysis.
#   climbrief run --configfile path/to/dordogne-heat.yaml

briefs:
  dordogne-heat: {title: Hot days in the Dordogne, studies: [dordogne-30, dordogne-35]}

studies:
  dordogne-30: &dordogne
    title: Hot days in the Dordogne
    place: the Dordogne
    variable: {index: hot_days, threshold: 30 degC}
    scenarios: [ssp245, ssp585]
    baseline: [1995, 2014]
    horizons: [[2041, 2060], [2080, 2099]]
    thresholds: [30, 60]
    observations:
      path:
        url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/observations/open-meteo-45.59N0.85E335m.csv
        sha256: 48c994cf41b6a445c043c016dbe7de3d2ca4f8899a021c91a9afcf49c190d298
      column: tasmax
      units: degC
      name: Open-Meteo reanalysis
      citation: Reanalysis at 45.59°N, 0.85°E from Open-Meteo (CC BY 4.0)
    source:
      units: degC
      file_name: tasmax_day_{model}_{scenario}_{member}_*.csv
      citation: CMIP6 daily maximum temperature in the Dordogne, as extracted by A. Faure (GPL-3.0)
      series:
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_ACCESS-CM2_historical_r1i1p1f1_gn_19500101-20141231_v20191108.csv
          sha256: 072ae66c04faa30488474fb3185a0c5eeb8e8df44f40fe9f9797b91b382f357f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_ACCESS-CM2_ssp245_r1i1p1f1_gn_20150101-20991231_v20191108.csv
          sha256: 4f287b8f083761903e83efdb54443b0295f0ad1233787889d41f3e7c2667379d
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_ACCESS-CM2_ssp585_r1i1p1f1_gn_20150101-20991231_v20191108.csv
          sha256: b2101f4852cabdb446219cdf4c6634ec8307a0e9fcc5bbe03b53b94ac948f400
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_AWI-CM-1-1-MR_historical_r1i1p1f1_gn_19500101-20141231_v20181218.csv
          sha256: 4f99094b42bd9d0b32e31b32cbcb1d4d0422438b9d156cc69bdb4e23d47e7eb3
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_AWI-CM-1-1-MR_ssp245_r1i1p1f1_gn_20150101-20991231_v20190529.csv
          sha256: 422015098201980311ff650c1cdf5b6f6400aec9940a645f8eae3c464feddfb3
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_AWI-CM-1-1-MR_ssp585_r1i1p1f1_gn_20150101-20991231_v20190529.csv
          sha256: 2ca4f050c979659d4b6368707ce4a126b6f4f473fc9d654a4be0c4d3c97cbc55
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_CMCC-ESM2_historical_r1i1p1f1_gn_19500101-20141231_v20210114.csv
          sha256: c2a9bc5ed53d33a616135ebf8ab6165a5af5f8566ba1d4b673ba40bf88606ec1
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_CMCC-ESM2_ssp245_r1i1p1f1_gn_20150101-20991231_v20210129.csv
          sha256: 9502b03d0713ccaeb1062d7fdbea29282e4709dcfa51bded63a8b60d06a72a5f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_CMCC-ESM2_ssp585_r1i1p1f1_gn_20150101-20991231_v20210126.csv
          sha256: a21982669edcd6a97bd7d9517559125eb3aba918fc7c0f21da376aa3e25ad3ff
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_CNRM-CM6-1_historical_r1i1p1f2_gr_19500101-20141231_v20180917.csv
          sha256: 1ad92ac4f82a7ab4233b4937c3f1f31a1320859df04f88b1089ee3796e0e2482
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_CNRM-CM6-1_ssp245_r1i1p1f2_gr_20150101-20991231_v20190219.csv
          sha256: 2b73f078719ef29e9e105713e3801246d4b46a99393dcdbac915d3061315adf3
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_CNRM-CM6-1_ssp585_r1i1p1f2_gr_20150101-20991231_v20190219.csv
          sha256: 9d2c1f843259506ab400e39cfa52e132978184b37f5f66ab5a3ca335fc4725ce
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_CNRM-ESM2-1_historical_r1i1p1f2_gr_19500101-20141231_v20181206.csv
          sha256: 9401cb36659aaf2a67cad3a84b51ad455a856ff2012aa938b2581da8857b542a
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_CNRM-ESM2-1_ssp245_r1i1p1f2_gr_20150101-20991231_v20190328.csv
          sha256: 1cb9dea7ff2193092aa10e9223b50d49cd1848e18fd3e7483bb5304f9b69fb9b
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_CNRM-ESM2-1_ssp585_r1i1p1f2_gr_20150101-20991231_v20191021.csv
          sha256: 43166ffabc2ace36887ba4f7586511b59f56f207d888b99a24333bff86f945f1
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_EC-Earth3-CC_historical_r1i1p1f1_gr_19500101-20141231_v20210113.csv
          sha256: fdf7ee9d5506887733778a8481b5ead0089481dfceaaa3125ade5d58de9b2ad0
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_EC-Earth3-CC_ssp245_r1i1p1f1_gr_20150101-20991231_v20210113.csv
          sha256: 632927ec9225e90d2a81b3d7628d2ea61b1cd00896eb54b6c949cd57c91ae26f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_EC-Earth3-CC_ssp585_r1i1p1f1_gr_20150101-20991231_v20210113.csv
          sha256: 6201b5ad155257e8cd2ddc56c81d812312c78db78935af2f069e8a46012d0f03
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_EC-Earth3-Veg-LR_historical_r1i1p1f1_gr_19500101-20141231_v20200217.csv
          sha256: cd6cd2a2b43367c53a64ad345c4c0a1468891f72bdf79d7868044aab73a712cf
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_EC-Earth3-Veg-LR_ssp245_r1i1p1f1_gr_20150101-20991231_v20201123.csv
          sha256: 40b6f9b70476e737c38394eadb3c7cd2cd56d7a3ba71028da78f541f7ba3e3e8
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_EC-Earth3-Veg-LR_ssp585_r1i1p1f1_gr_20150101-20991231_v20201201.csv
          sha256: 70ee55df0d98e2a6a0ba3e571663bffba7fee3435e6744cd026462cb0dca9654
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_GFDL-ESM4_historical_r1i1p1f1_gr1_19500101-20141231_v20190726.csv
          sha256: 21799a9aaf9174a241e54238f5c6d82077de68bd908c24f13025cc08704a65be
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_GFDL-ESM4_ssp245_r1i1p1f1_gr1_20150101-20991231_v20180701.csv
          sha256: 161384386cbf1a33e440e6441501e0d52695195b5f8dd4435cb34baa8bd72385
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_GFDL-ESM4_ssp585_r1i1p1f1_gr1_20150101-20991231_v20180701.csv
          sha256: bf0e4619a531988cb576bfba860208b62887bd2e548b7c1e713784a80cc4aed4
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_INM-CM4-8_historical_r1i1p1f1_gr1_19500101-20141231_v20190530.csv
          sha256: a12a6d4a50a0021ef761dc5c523d8c13ee70481ddbdfe7d5c41993d30e434e2f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_INM-CM4-8_ssp245_r1i1p1f1_gr1_20150101-20991231_v20190603.csv
          sha256: c7c3fbf9f4fdb1b3a46372ff77de43626e1529007feaaa47f11ae5408e2fe4ee
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_INM-CM4-8_ssp585_r1i1p1f1_gr1_20150101-20991231_v20190603.csv
          sha256: c59ff5a02482c9765a87ae4af3e72a8058540d4af577eeed663c0b9c619ed8c7
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_INM-CM5-0_historical_r1i1p1f1_gr1_19500101-20141231_v20190610.csv
          sha256: 7480b3e10f4932ced24e53327dd3f6f69bade66377175263117c1c7054003c15
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_INM-CM5-0_ssp245_r1i1p1f1_gr1_20150101-20991231_v20190619.csv
          sha256: 54c9e6b3c19436a57ec34bbb82b46d8d6ba478d51f9b3fbacd259a602c1fdc6a
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_INM-CM5-0_ssp585_r1i1p1f1_gr1_20150101-20991231_v20190724.csv
          sha256: 9544cc04662d3c69512f7459568603e479a915bf4e8bb25b78c33a58809d9c1a
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_KACE-1-0-G_historical_r1i1p1f1_gr_19500101-20141230_v20200316.csv
          sha256: 4f654aef7230f61633eaf3e27debb93f13b48d5a9fedb33ede3cc2058c05e838
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_KACE-1-0-G_ssp245_r1i1p1f1_gr_20150101-20991230_v20200317.csv
          sha256: bbbbf3052ef33c86e5ae7c0a80b25455cbae762d685cc2155a618e6a2e7c7c46
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_KACE-1-0-G_ssp585_r1i1p1f1_gr_20150101-20991230_v20200317.csv
          sha256: 4a86afc79e55d145570227f5b3e3d16e344b30b7efe00fd34c70db61f9ecb06c
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_KIOST-ESM_historical_r1i1p1f1_gr1_19500101-20141231_v20191202.csv
          sha256: 2ddca4fb69fa83d06c964a6dea79d956c8022ac93b65ba5dac51cfeb34d422db
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_KIOST-ESM_ssp245_r1i1p1f1_gr1_20150101-20991231_v20201012.csv
          sha256: 93fa65829b2d9b8826c6a40654c7d07aaa82fbcc2891c81988b8f7009713e7f0
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_KIOST-ESM_ssp585_r1i1p1f1_gr1_20150101-20991231_v20210125.csv
          sha256: e655c14b2a1070f70870551327dffbfa940bd1f5f61707319c4fa81fb5f73af5
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_MIROC-ES2L_historical_r1i1p1f2_gn_19500101-20141231_v20191129.csv
          sha256: 88d8f2e684909a648d866741441e3ad470549a2fbbb89605fddcab679aee127f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_MIROC-ES2L_ssp245_r1i1p1f2_gn_20150101-20991231_v20200318.csv
          sha256: da2e64b0afcf1fca667e2a95d516ba11df3a9bdf09bcb02ccd18068a057ad330
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_MIROC-ES2L_ssp585_r1i1p1f2_gn_20150101-20991231_v20200318.csv
          sha256: 0aff9eaa42cc894f805d98894df7398329f9440f84fe033842932b21760a4895
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_MIROC6_historical_r1i1p1f1_gn_19500101-20141231_v20191016.csv
          sha256: b01f67bb33e8adb10834a31eaeb0a848a5e5f6917fdadaaf011b7ad8b2685ebe
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_MIROC6_ssp245_r1i1p1f1_gn_20150101-20991231_v20191016.csv
          sha256: 503a972728fa02e593f3321e5ba52bafaa076a3d8d6f8cee82cd5ffa826acb04
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_MIROC6_ssp585_r1i1p1f1_gn_20150101-20991231_v20191016.csv
          sha256: 60b5559a5e02c018642eb4bfcfa774538b57ea6f5a1b32c0176b6211c1e9a521
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_MPI-ESM1-2-LR_historical_r1i1p1f1_gn_19500101-20141231_v20190710.csv
          sha256: 6f435b50a5cc1973e30d09e6e8f7c0e5b14366fe0f301c9e50006e20cbb83008
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_MPI-ESM1-2-LR_ssp245_r1i1p1f1_gn_20150101-20991231_v20190710.csv
          sha256: 96ed10b725097972d0e6f0b30ad47babeb3ff4becfea1c46c0016e95a1f02bdc
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_MPI-ESM1-2-LR_ssp585_r1i1p1f1_gn_20150101-20991231_v20190710.csv
          sha256: f63e6532776a89d91af770fe4812d8ed62ef2196bd89a90ea901a169df749ace
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_MRI-ESM2-0_historical_r1i1p1f1_gn_19500101-20141231_v20190603.csv
          sha256: 7738de2753dceb859da68c94b19ecdc39c139cd52e10a539043917c85f97b72f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_MRI-ESM2-0_ssp245_r1i1p1f1_gn_20150101-20991231_v20190603.csv
          sha256: 3dc5ac902176fc166fc5c2468dc6315a24d131d3393af647dd314f5220ac0e05
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_MRI-ESM2-0_ssp585_r1i1p1f1_gn_20150101-20991231_v20191108.csv
          sha256: 2a7bc977cc3babffdf10867ae3ee8ff0401253d7678edb7217aabd5634dc248f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_NESM3_historical_r1i1p1f1_gn_19500101-20141231_v20190812.csv
          sha256: c6d35bb8465dbc695146d62cfe6e6cc9de8f90f84bc6b39a3a3220fe22471803
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_NESM3_ssp245_r1i1p1f1_gn_20150101-20991231_v20190805.csv
          sha256: 17f9d222991de175d5ebe31da50c2bb3d1d33858504ad32d0d91134e8d2bee8e
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_NESM3_ssp585_r1i1p1f1_gn_20150101-20991231_v20190811.csv
          sha256: a627b13ba5587785a57399f1e4b85d68a6639cc55b998e761bb5c6f82fc2cc43
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/historical/tasmax_day_NorESM2-MM_historical_r1i1p1f1_gn_19500101-20141231_v20191108.csv
          sha256: 1e251a77814b26789474eaa34b9c41929333c89dfd72835ee1e3a881ca5bab3f
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp245/tasmax_day_NorESM2-MM_ssp245_r1i1p1f1_gn_20150101-20991231_v20191108.csv
          sha256: 58d7d92386ed43d58b61ef307bb73154e4abf2533ad817a7c69f44a3240dd7ef
        - url: https://raw.githubusercontent.com/alexandre-faure/Climate-projection-Dordogne/4c46b6cf297b28735a4d1cf328d50b4dcda703db/data/csv/models/tasmax_day/CMIP6/ssp585/tasmax_day_NorESM2-MM_ssp585_r1i1p1f1_gn_20150101-20991231_v20191108.csv
          sha256: 51cc7a87387ba2e65fef3a77c5318ef4ff7d51d11d599c987d62492c81f359df

  dordogne-35:
    <<: *dordogne
    title: Very hot days in the Dordogne
    variable: {index: hot_days, threshold: 35 degC}
    thresholds: [10, 30]
