"""Words that belong together. Change this, and the weights must be rebuilt."""

# Each line holds things of which a project uses one.
ALTERNATIVES = """npm yarn pnpm bun
pip poetry uv conda pipenv mamba
tabs spaces
pytest unittest nose
jest vitest mocha jasmine
cypress playwright selenium puppeteer
black ruff flake8 pylint yapf
prettier eslint biome
tailwind scss sass bootstrap styled emotion
postgres mysql sqlite mariadb mongodb dynamodb
pandas polars spark duckdb dplyr
maven gradle bazel cmake meson
webpack vite rollup esbuild parcel
axios fetch ky superagent got
moment dayjs luxon fns
redux zustand mobx jotai vuex pinia recoil
react vue svelte angular jquery
flask django fastapi
express fastify koa
prisma drizzle typeorm sequelize knex sqlalchemy
pytorch torch tensorflow keras jax
matplotlib seaborn plotly ggplot altair bokeh
wandb mlflow tensorboard
terraform pulumi cloudformation cdk
helm kustomize
docker podman
aws gcp azure
graphql grpc
swiftui uikit storyboard
rebase squash merge
main master develop trunk
staging prod production sandbox
english chinese german french spanish japanese portuguese 英文 中文 英语 日文
british american uk
metric imperial
celsius fahrenheit kelvin
euro eur dollar usd gbp pound 美元 民币
utc timezone
camelcase snake kebab pascalcase 驼峰 划线
apa mla chicago vancouver ieee harvard
png svg pdf jpeg jpg webp tiff eps avif
csv parquet xlsx tsv feather
json yaml toml xml ini
markdown latex docx rst typst
formal informal casual
swr tanstack apollo rtk urql
formik hookform formily
junit testng spock
gson jackson fastjson moshi
mybatis jpa hibernate jooq
lombok records
antd element naive vant mui chakra shadcn vuetify
echarts antv d3 recharts highcharts chartjs
redis memcached valkey
kafka rabbitmq rocketmq pulsar sqs nats
celery rq dramatiq sidekiq
airflow dagster prefect luigi
jenkins travis circleci buildkite
heroku vercel netlify fly render
nginx apache caddy traefik
rspec minitest
numpy jax cupy numba
sklearn xgboost lightgbm catboost
gcc clang msvc
javascript typescript js ts
java kotlin scala
swift objc oc
bash zsh powershell python
requests httpx aiohttp urllib
argparse click typer
loguru structlog zap logrus slog winston pino
natbib biblatex bibtex
mkdocs sphinx docusaurus
shapefile geopackage geojson
px rem rpx
passive active
sterling dollars euros pounds
thousands millions
exceptions result throw raise
sync async"""
# Each line holds words that come up when people speak of one thing.
FIELDS = """indent indentation tabs spaces 缩进
css styling stylesheet tailwind scss sass 样式
dependency package library lib crate deps install gem stdlib 依赖 安装 三方 装包 准库
commit git 提交
push remote origin local 推送 推上 别推 远端 本地
branch main master develop trunk merge hotfix 分支 主干 合并
deploy release publish ship rollout prod production staging live 线上 生产 预发 发布 部署 上线 发版
freeze frozen unfrozen thaw embargo 封版 冻结 解冻 封网
ask confirm confirmation permission approval approve signoff wait pause check checkin prompt trust \
beforehand flag heads ping decide stopping \
问我 确认 同意 审批 停下 过目 招呼 等我 核对 请示 主意 preguntes pregúntame frag rückfragen 確認
test suite spec coverage e2e pytest jest 测试 单测 用例 全量 回归
lint linter formatter format 格式
comment docstring jsdoc javadoc 注释
docs documentation readme changelog 文档
schema migration column table ddl dba 结构 字段 迁移 建表 加列
database db sql query replica 据库
short brief terse concise verbose detail explain explanation wordy sentences paragraph chatty commentary narrate \
简短 详细 解释 啰嗦 展开 句话 废话
answer reply response 回答 回复
width wide columns characters chars wrap length 行宽 字符
gpu card cuda vram node machine a100 显卡 张卡 显存
cpu core thread worker parallel concurrency 线程 并发
memory ram heap malloc allocation 内存
budget cost credits quota spend money bill 预算 额度 费用
throttle rate qps 限速 限流 频率
restart reboot bounce 重启
delete remove rm wipe purge 删除 清理
upgrade bump pin pinned version 升级 版本
compatible compatibility breaking backwards legacy 兼容
flash firmware board hardware device probe bench simulation simulator emulator 烧录 固件 板子 真机 仿真
plot figure chart graph 图表 画图
citation cite reference bibliography 文献 引用
spelling british american
tone voice formal casual 语气
log logging logger print 日志
mock stub fake fixture recorded live real sandbox 真实
secret key token credential password 密钥 密码
network internet offline online vpn download wifi pull 联网 网络 下载 宽带 外网
plan design discuss proposal 方案 设计 讨论
pr review reviewer 评审
build compile 编译 构建
ci pipeline workflow jenkins 水线
frontend ui 前端 界面
backend server api endpoint 后端 接口
translate translation locale i18n 翻译
touch edit modify change alone hands readonly look 别动 别碰 修改 只看 别改 动手 不改 toques cambiar modificar ändern
folder directory dir repo outside elsewhere scope 目录 件夹 范围
summary recap report update progress status 小结 总结 汇报 进度
refactor tidy cleanup clean minimal smallest idiomatic rewrite 重构 整理
docker container compose image dockerfile 容器 镜像
config configuration settings env yaml 配置
browser chrome safari firefox ie edge 浏览
ios iphone android platform mobile 安卓 苹果
python node java jdk runtime syntax compiler 语法
queue partition cluster slurm scheduler 队列 分区 集群
timeout seconds retry retries 超时 重试
currency dollars euros pounds sterling cents price fee 金额 费率 续费 佣金
unit metric imperial grams ounces cups inches 单位
name naming prefix suffix case 命名 前缀
language english chinese french german spanish 语言 中文 英文
hint solution answer code 思路 提示
type typing annotation hints mypy 类型
cache caching memoize 缓存
sudo root admin privileges 权限
upload cloud hosted bucket s3 drive 上传 云端
sample subset full scan whole 抽样 全量
night daytime hours weekend evening 白天 晚上 夜里
ticket issue jira 工单 单子"""
